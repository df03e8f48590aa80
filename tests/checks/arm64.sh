# The core's tests pass on arm64 under qemu-user, where the crowds' first kernel is NEON.
command -v apt-get >/dev/null || skip "cmocka for arm64 comes from Debian"
need gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

# cmocka is unpacked here, with package lists of its own, so that the system gains no second architecture.
sysroot=$work/sysroot
libdir=$sysroot/usr/lib/aarch64-linux-gnu
if [[ ! -e $libdir/libcmocka.so ]]; then (
    mkdir -p "$work/apt/lists/partial" && cd "$work/apt" || exit
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD")
    "${apt[@]}" update || true
    "${apt[@]}" download libcmocka0 libcmocka-dev || skip "this system's package sources have no cmocka for arm64"
    for package in ./*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
); fi

PKG_CONFIG_LIBDIR=$libdir/pkgconfig PKG_CONFIG_SYSROOT_DIR=$sysroot \
    build "$work/build" --cross-file tests/install/arm64.ini -Dlua=disabled -Dtests=enabled -Dwerror=true -Doptimization=2
# Emulation is slow, so there are fewer random calls. The comparison of kernels is run in full.
EFFORT=0.1 meson test -C "$work/build" --no-rebuild --print-errorlogs --no-suite slow --timeout-multiplier 4
