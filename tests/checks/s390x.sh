# The core's tests pass on a big-endian processor.
source tests/install/emulated.sh
test_on s390x-linux-gnu s390x s390x big qemu-s390x
