# The core compiles with clang-cl, which has neither GCC's macros nor all of its intrinsics. Microsoft's C headers
# cannot be had here, so Emscripten's stand in for them, and nothing is linked.
need clang-14 emscripten
mkdir -p "$work/include"
echo 'struct _IO_FILE *_wfopen(const unsigned short *, const unsigned short *);' \
    >"$work/include/wide.h"
for source in "${core_sources[@]}"; do
    clang-14 --driver-mode=cl /nologo /c /W3 /WX /clang:-ffreestanding /FI"$work/include/wide.h" \
        -imsvc /usr/share/emscripten/cache/sysroot/include "$source" /Fo"$work/out.obj"
done
