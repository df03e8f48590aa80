# The core's tests pass on 32-bit x86, with no flag for SSE2.
source tests/install/emulated.sh
test_on i686-linux-gnu i386 x86 little qemu-i386
