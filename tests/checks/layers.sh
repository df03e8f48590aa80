# No C file includes a folder that docs/source.md does not allow it.
need lua5.4

check() { (cd "$1" && find src lua/binding -name '*.[ch]' | lua5.4 "$OLDPWD/tests/checks/layers.lua"); }
check .

# refuses FILE INCLUDE: in a copy of the source, the check fails once the file has that include.
refuses() {
    local found
    rm -rf "$work/copy"
    mkdir -p "$work/copy/docs" "$work/copy/lua"
    cp -R src "$work/copy" && cp -R lua/binding "$work/copy/lua" && cp docs/source.md "$work/copy/docs"
    mkdir -p "$work/copy/$(dirname "$1")"
    echo "#include \"$2\"" >>"$work/copy/$1"
    if found=$(check "$work/copy" 2>&1); then die "$1 may include $2"; fi
    [[ $found == *"$1"* ]] || die "$found"
}

refuses lua/binding/runtime/store.c ../running/methods.h
refuses lua/binding/running/vars.c ../module.h
refuses lua/binding/module.c ../../src/base/names.h
refuses lua/binding/unlisted/new.c ../runtime/runtime.h
refuses src/base/value.h ../expr/program.h
refuses src/machine/frame.c ../wide/wide.h
refuses src/save/reader.h ../story/scenario/script.h
refuses src/story/novel/page.c ../../machine/engine.h
