# The core's tests pass on arm64, where the crowds' first kernel is NEON.
source tests/install/emulated.sh
test_on aarch64-linux-gnu arm64 aarch64 little qemu-aarch64
