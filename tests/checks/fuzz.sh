# Each tests/fuzz/NAME_fuzz.c runs under libFuzzer, ASan and UBSan: briefly and from a fixed seed, with the words of
# NAME.dict and the inputs in NAME.seeds/ if it has them. FUZZ_SECONDS=600 searches for that long instead, and keeps
# what it has learnt for the next time. FUZZ=NAME runs only one.
need clang-14 libclang-rt-14-dev llvm-14
sanitize=(-g -O1 '-fsanitize=address,undefined,fuzzer-no-link' -fno-sanitize-recover=all)
CC=clang-14 build "$work/core" -Dbuildtype=plain -Ddefault_library=static -Dlua=disabled -Dtests=disabled \
    -Dc_args="${sanitize[*]}" -Dc_link_args="${sanitize[*]}"

for source in tests/fuzz/${FUZZ:-*}_fuzz.c; do
    stem=${source%_fuzz.c} name=$(basename "$source" _fuzz.c)
    clang-14 "${sanitize[@]}" -fsanitize=fuzzer -Isrc/include -Itests/support "$source" \
        tests/support/{heap,random_*}.c "$work/core/src/libstackfsm.a" -lm -o "$work/$name"
    if [[ -n ${FUZZ_SECONDS:-} ]]; then
        options=("$work/$name.corpus" -max_total_time="$FUZZ_SECONDS")
    else
        rm -rf "$work/$name.replay"
        options=("$work/$name.replay" -seed=1 -runs=2000)
    fi
    mkdir -p "${options[0]}"
    if [[ -d $stem.seeds ]]; then options+=("$stem.seeds"); fi
    if [[ -f $stem.dict ]]; then options+=(-dict="$stem.dict"); fi
    UBSAN_OPTIONS=print_stacktrace=1 "$work/$name" "${options[@]}" -timeout=60 -artifact_prefix="$work/$name-"
done
