# The tests pass under AddressSanitizer and UndefinedBehaviorSanitizer, with assertions on.
build "$work" -Dauto_features=enabled -Db_sanitize=address,undefined -Db_lundef=false -Ddebug=true -Doptimization=1 \
    -Dc_args=-fno-sanitize-recover=all
# The plain build tries all of the random cases.
export EFFORT=0.3
UBSAN_OPTIONS=print_stacktrace=1 meson test -C "$work" --no-rebuild --print-errorlogs --no-suite slow --timeout-multiplier 6
