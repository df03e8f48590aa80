# The tests reach 95% of the lines of src/. The page build-checks/coverage/report/index.html shows the rest.
need gcovr
build "$work" -Dauto_features=enabled -Db_coverage=true -Dbuildtype=debug
find "$work" -name '*.gcda' -delete
# Threads would race on the counters.
EFFORT=0.3 meson test -C "$work" --no-rebuild --print-errorlogs --no-suite slow --no-suite limits --timeout-multiplier 4
mkdir -p "$work/report"
gcovr --root . --filter src/ "$work/src" --txt --html-details "$work/report/index.html" --print-summary \
    --fail-under-line 95
