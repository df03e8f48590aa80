# The core compiles with clang-cl, which has neither GCC's macros nor all of its intrinsics. Microsoft's C headers
# cannot be had here, so Emscripten's stand in for them, and nothing is linked.
need clang-14 emscripten
cat >"$work/microsoft.h" <<'END'
#include <stdarg.h>
#define __DEFINED_va_list
#define __DEFINED___isoc_va_list
#define __isoc_va_list va_list
struct _IO_FILE *_wfopen(const unsigned short *, const unsigned short *);
typedef unsigned short wchar_t;
END
for source in "${core_sources[@]}"; do
    clang-14 --driver-mode=cl /nologo /c /W3 /WX -Wno-literal-range /clang:-ffreestanding /FI"$work/microsoft.h" \
        -imsvc /usr/share/emscripten/cache/sysroot/include "$source" /Fo"$work/out.obj"
done
