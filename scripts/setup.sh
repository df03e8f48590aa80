# Installing and building, for scripts/demo, scripts/test and tests/checks. Sourced by bash, in the project's root.
# shellcheck shell=bash

# What the library, the module and the command need.
# shellcheck disable=SC2034
base_packages=(gcc libc6-dev meson ninja-build pkg-config lua5.4 liblua5.4-dev lua-argparse lua-dkjson)

setup_file=$PWD/scripts/setup.sh

die() {
    echo "$*" >&2
    exit 1
}

# Ends a check that cannot run here.
skip() {
    echo "$*"
    exit 77
}

# need PACKAGE...: installs those of the Debian packages that are missing. Other systems are only told their names.
need() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "Assuming that this system has its equivalents of the Debian packages: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "Packages are missing. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    # Checks run side by side, and apt does not wait for all of its own locks.
    local apt=(flock "$setup_file" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=600)
    local install=("${apt[@]}" install -y --no-install-recommends "${missing[@]}")
    if "${install[@]}" &>/dev/null; then return; fi
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt[@]}" update >&2 || true
    "${install[@]}" >/dev/null ||
        die "Could not install the packages. As root, run: apt-get install ${missing[*]}"
}

# need_conda NAME SPEC...: puts conda-forge packages on PATH, and their prefix in $conda_prefix.
need_conda() {
    local name=$1
    shift
    conda_prefix=$PWD/build-checks/conda/$name
    if ! command -v micromamba >/dev/null; then
        [[ -z ${STACKFSM_REQUIRE_CONDA:-} ]] || die "micromamba is required, to install $* from conda-forge"
        skip "micromamba is missing, so $* cannot be installed"
    fi
    if [[ ! -f $conda_prefix/.complete || $(<"$conda_prefix/.complete") != "$*" ]]; then
        rm -rf "$conda_prefix"
        micromamba create --quiet --yes --prefix "$conda_prefix" --override-channels --channel conda-forge "$@"
        echo "$*" >"$conda_prefix/.complete"
    fi
    PATH=$conda_prefix/bin:$PATH
}

# take_turn DIR: waits for any other check that uses the folder, and keeps it until this one ends.
take_turn() {
    exec 9<"$1"
    flock 9
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || die "$output"
}

# configure DIR MESON-OPTION...
configure() {
    local dir=$1
    shift
    if [[ ! -f $dir/build.ninja ]]; then
        quietly meson setup "$dir" "$@"
    elif (($#)); then
        quietly meson setup --reconfigure "$dir" "$@"
    fi
}

# build DIR MESON-OPTION...
build() {
    configure "$@"
    quietly meson compile -C "$1"
}

# sources PATTERN...: the project's files with such names, each followed by a NUL. A release archive has no git.
sources() {
    local pattern names=(-false)
    for pattern; do names+=(-o -name "$pattern"); done
    find src lua scripts tests docs -type f \( "${names[@]}" \) -print0
}

# The core's C files, for checks that build it without Meson.
mapfile -t core_sources < <(sed 's|^|src/|' src/sources.txt)
