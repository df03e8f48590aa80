# With stories left out, by Meson's option or by the macro alone, the core opens no file, and the other tests pass.
build "$work/build" -Dwerror=true -Dstory=disabled -Dtests=enabled -Dlua=enabled -Doptimization=1

# lacks_stories FILE: the library or object has none of their code, and of stdio only what writes to memory.
lacks_stories() {
    local symbols
    symbols=$(nm "$1")
    [[ $symbols == *sfsm_update* ]] || die "$1 has no symbols to judge by"
    ! grep -Ew 'sfi_scenario_read|sfi_run_text|_*(f(open|read|write|close|printf)|printf|puts)(64|_chk)?' <<<"${symbols//@/ }" ||
        die "$1 has the above"
}
lacks_stories "$work/build/src/libstackfsm.so"

scripts/amalgamate "$work/joined"
cc -c -Wall -Wextra -Werror -DSFSM_NO_STORY "$work/joined/stackfsm.c" -o "$work/without.o"
lacks_stories "$work/without.o"
cc -c "$work/joined/stackfsm.c" -o "$work/with.o"
if (lacks_stories "$work/with.o" >/dev/null 2>&1); then die "a core that has stories is not told from one that has none"; fi

EFFORT=0.1 meson test -C "$work/build" --no-rebuild --print-errorlogs --no-suite slow --no-suite install
