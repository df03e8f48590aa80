# For the checks that run the core's tests on another processor, under qemu-user.
# shellcheck shell=bash
source scripts/cross.sh

# test_on TRIPLET DEBIAN-ARCHITECTURE CPU-FAMILY ENDIAN EMULATOR
test_on() {
    need "gcc-$1" "libc6-dev-$2-cross" qemu-user
    cross_start "$work/cross" "$1-gcc" linux "$3" "$4" "$5"
    cross_cmocka
    build "$work/build" --cross-file "$cross_file" -Dauto_features=disabled -Dtests=enabled -Dwerror=true \
        -Doptimization=1 -Ddefault_library=static -Dc_link_args=-static
    # Emulation is slow, so there are fewer random cases. The pinned checksum is run in full.
    EFFORT=0.05 meson test -C "$work/build" --no-rebuild --print-errorlogs --no-suite slow --no-suite sweeps \
        --timeout-multiplier 4
}
