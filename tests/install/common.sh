# For the checks that use stackfsm as another project would: from a copy, in a folder outside the checkout.
# shellcheck shell=bash
need git

root=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside" || exit
unset LUA_PATH LUA_CPATH LUA_PATH_5_4 LUA_CPATH_5_4

# Makes ./stackfsm a git repository of the working tree, uncommitted edits included.
copy_repository() {
    mkdir stackfsm
    tar -C "$root" --exclude='./build*' --exclude=./.git -c . | tar -C stackfsm -x --no-same-owner
    git -C stackfsm init --quiet
    git -C stackfsm add --all
    git -C stackfsm -c user.name=check -c user.email=check@example.invalid -c commit.gpgsign=false \
        commit --quiet --message "The working tree"
}

# Makes ./game a project that uses stackfsm, and goes there.
copy_game() {
    cp -R "$root/tests/install/game" game
    cp "$root/scripts/guard.lua" game
    cd game || exit
}

# prints TEXT COMMAND...
prints() {
    local wanted=$1 output
    shift
    output=$("$@") || die "$* failed"
    [[ $output == "$wanted" ]] || die "$* printed '$output', not '$wanted'"
}

# links_to PROGRAM: the shared libraries of ours that it needs, on one line.
links_to() { objdump -p "$1" | grep -o 'libstackfsm[a-z-]*' | sort | xargs || true; }

# declared HEADER...: the functions that they offer.
declared() { grep -hoP '^SFSM_API [^(]*\b\Ksfsm_\w+(?=\()|\bluaopen_\w+' "$@" | LC_ALL=C sort; }

# exported LIBRARY
exported() { nm --dynamic --defined-only --format=just-symbols "$1" | LC_ALL=C sort; }
