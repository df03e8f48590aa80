# Each tests/fuzz/NAME_fuzz.c runs under libFuzzer, ASan and UBSan: briefly and from a fixed seed, with the words of
# NAME.dict and the inputs in NAME.seeds/ if it has them. FUZZ_SECONDS=600 searches for that long instead, and keeps
# what it has learnt for the next time. FUZZ=NAME runs only one.
need clang-14 libclang-rt-14-dev llvm-14
compile=(clang-14 -std=c11 -g1 '-fsanitize=address,undefined' -fno-sanitize-recover=all -Isrc/include -Itests/support)
if command -v ccache >/dev/null; then compile=(ccache "${compile[@]}"); fi

objects=()
for source in "${core_sources[@]}" tests/support/{heap,random_*}.c; do
    objects+=("$work/${source//\//_}.o")
    # With the sanitizers, optimising an unrolled kernel takes minutes.
    if [[ $source == src/wide/* ]]; then level=(-O0); else level=(-O1 -fsanitize=fuzzer-no-link); fi
    "${compile[@]}" "${level[@]}" -c "$source" -o "${objects[-1]}"
done

for source in tests/fuzz/${FUZZ:-*}_fuzz.c; do
    stem=${source%_fuzz.c} name=$(basename "$source" _fuzz.c)
    "${compile[@]}" -O1 -fsanitize=fuzzer "$source" "${objects[@]}" -lm -o "$work/$name"
    if [[ -n ${FUZZ_SECONDS:-} ]]; then
        options=("$work/$name.corpus" -max_total_time="$FUZZ_SECONDS")
    else
        rm -rf "$work/$name.replay"
        options=("$work/$name.replay" -seed=1 -runs=500)
    fi
    mkdir -p "${options[0]}"
    if [[ -d $stem.seeds ]]; then options+=("$stem.seeds"); fi
    if [[ -f $stem.dict ]]; then options+=(-dict="$stem.dict"); fi
    UBSAN_OPTIONS=print_stacktrace=1 "$work/$name" "${options[@]}" -timeout=60 -artifact_prefix="$work/$name-"
done
