# Threads that share a chart have no data race, by ThreadSanitizer.
cc -std=c11 -g -fsanitize=thread -Isrc/include -Itests/support "${core_sources[@]}" tests/support/{heap,random_chart,support}.c \
    tests/limits/threads_test.c -lcmocka -lm -pthread -o "$work/threads"
# Its shadow memory does not fit with the widest address randomisation of newer kernels.
TSAN_OPTIONS=halt_on_error=1 setarch "$(uname -m)" --addr-no-randomize "$work/threads"
