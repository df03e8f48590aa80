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

# Checks run side by side, and apt does not wait for all of its own locks.
system_apt() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    flock "$setup_file" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}

# need PACKAGE...: installs those of the Debian packages that are missing. Other systems are only told their names.
need() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "Assuming that this system has its equivalents of the Debian packages: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || command -v sudo >/dev/null || die "Packages are missing. As root, run: apt-get install ${missing[*]}"
    echo "Installing ${missing[*]}" >&2
    local install=(system_apt install -y --no-install-recommends "${missing[@]}")
    if "${install[@]}" &>/dev/null; then return; fi
    # One unreachable source fails the update, though the others may have all that is needed.
    system_apt update >&2 || true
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

# need_source PACKAGE: unpacks the upstream source of a Debian package, and puts its folder in $source_folder.
# It has package lists of its own, so that the system's are left alone.
need_source() {
    local store=$PWD/build-checks/sources
    source_folder=$store/$1
    command -v apt-get >/dev/null || skip "the source of $1 comes from Debian"
    need xz-utils
    mkdir -p "$store/apt/lists/partial" "$store/apt/none"
    (
        take_turn "$store"
        [[ ! -d $source_folder ]] || exit 0
        cd "$store/apt" || exit
        # shellcheck disable=SC2016
        local format='deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' apt=(apt-get -qq -o Dir::Cache="$PWD"
            -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/none" -o Dir::State::Lists="$PWD/lists")
        system_sources() { apt-get indextargets --format "$format" 'Created-By: Packages' 'Origin: Debian' | sort -u; }
        [[ -n $(system_sources) ]] || system_apt update >&2 || true
        system_sources >sources.list
        [[ -s sources.list ]] || skip "the source of $1 comes from Debian"
        "${apt[@]}" update || true
        rm -rf unpacked "$1"_* && mkdir unpacked
        quietly "${apt[@]}" source --download-only "$1"
        tar -xf "$1"_*.orig.tar.?z -C unpacked --no-same-owner
        # Most archives, but not all, hold one folder.
        local top=(unpacked/*)
        if ((${#top[@]} == 1)); then mv "${top[0]}" "$source_folder"; else mv unpacked "$source_folder"; fi
    )
}

# take_turn DIR: waits for any other check that uses the folder, and keeps it until this one ends.
take_turn() {
    exec 9<"$1"
    flock 9
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || die "$(grep -v '^progress: ' <<<"$output")"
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
    NINJA_STATUS='progress: ' quietly meson compile -C "$1"
}

# sources PATTERN...: the project's files with such names, each followed by a NUL. A release archive has no git.
sources() {
    local pattern names=(-false)
    for pattern; do names+=(-o -name "$pattern"); done
    find src lua scripts tests docs -type f \( "${names[@]}" \) -print0
}

# The core's C files, for checks that build it without Meson.
mapfile -t core_sources < <(sed 's|^|src/|' src/sources.txt)
