# Building for other systems, for scripts/release and tests/checks. Sourced by bash after setup.sh, in the project's root.
# shellcheck shell=bash disable=SC2154

# cross_start DIR COMPILER SYSTEM CPU-FAMILY ENDIAN [RUNNER...]: writes Meson's cross file, whose name goes in
# $cross_file. The functions below add the libraries that it finds, under DIR.
cross_start() {
    cross_folder=$1 cross_cc=$2 cross_file=$1/cross.ini
    local runner=("${@:6}") tools=${2%cc}
    tools=${tools%g}
    cross_ar=${tools}ar
    mkdir -p "$cross_folder"/{pkgconfig,include,lib}
    cat >"$cross_file" <<END
[binaries]
c = '$cross_cc'
ar = '$cross_ar'
strip = '${tools}strip'
windres = '${tools}windres'
pkgconfig = 'pkg-config'
$(if ((${#runner[@]})); then echo "exe_wrapper = [$(printf "'%s', " "${runner[@]}")]"; fi)

[properties]
pkg_config_libdir = '$cross_folder/pkgconfig'
needs_exe_wrapper = true

[host_machine]
system = '$3'
cpu_family = '$4'
cpu = '$4'
endian = '$5'
END
}

# cross_package NAME VERSION LIBRARY
cross_package() {
    printf '%s\n' "Name: $1" "Description: $1" "Version: $2" "Cflags: -isystem $cross_folder/include" \
        "Libs: -L$cross_folder/lib -l$3" >"$cross_folder/pkgconfig/$1.pc"
}

cross_cmocka() {
    [[ ! -f $cross_folder/pkgconfig/cmocka.pc ]] || return 0
    need_source cmocka
    # MinGW would check formats against an old printf, which is not the one that it links; and every target has uintptr_t.
    sed '1i#include <stdint.h>\n#define _UINTPTR_T
        s/__format__ (__printf__, a, b)//' "$source_folder/include/cmocka.h" >"$cross_folder/include/cmocka.h"
    # Meson would count a skipped test as a failure.
    sed 's/not ok %u # SKIP/ok %u # SKIP/' "$source_folder/src/cmocka.c" >"$cross_folder/cmocka.c"
    quietly "$cross_cc" -w -O1 -D_GNU_SOURCE -DHAVE_{MALLOC_H,INTTYPES_H,SIGNAL_H,STRINGS_H,SNPRINTF,VSNPRINTF,STRUCT_TIMESPEC} \
        -DHAVE_GCC_THREAD_LOCAL_STORAGE -I"$cross_folder/include" -I"$source_folder/include" \
        -c "$cross_folder/cmocka.c" -o "$cross_folder/cmocka.o"
    "$cross_ar" rcs "$cross_folder/lib/libcmocka.a" "$cross_folder/cmocka.o"
    cross_package cmocka 1.1 cmocka
}

# Lua 5.4: for Windows lua54.dll, and otherwise a static library.
cross_lua() {
    [[ ! -f $cross_folder/pkgconfig/lua5.4.pc ]] || return 0
    need_source lua5.4
    local file whole=$cross_folder/lua.c
    cp "$source_folder"/src/{lua,luaconf,lualib,lauxlib}.h "$cross_folder/include"
    {
        printf '#define %s\n' LUA_CORE LUA_LIB
        for file in "$source_folder"/src/*.c; do [[ $file =~ /luac?\.c$ ]] || echo "#include \"$file\""; done
    } >"$whole"
    if [[ $cross_cc == *mingw* ]]; then
        quietly "$cross_cc" -w -O1 -DLUA_BUILD_AS_DLL -shared "$whole" -o "$cross_folder/lib/lua54.dll" \
            -Wl,--out-implib,"$cross_folder/lib/liblua54.dll.a"
    else
        quietly "$cross_cc" -w -O1 -c "$whole" -o "$cross_folder/lua.o"
        "$cross_ar" rcs "$cross_folder/lib/liblua54.a" "$cross_folder/lua.o"
    fi
    cross_package lua5.4 5.4 lua54
}

# For Windows: lua51.dll, which is also what LÖVE calls it, and luajit.exe.
cross_luajit() {
    [[ ! -f $cross_folder/pkgconfig/luajit.pc ]] || return 0
    need make
    need_source luajit
    local copy=$cross_folder/luajit
    rm -rf "$copy" && cp -R "$source_folder" "$copy"
    quietly make -C "$copy/src" HOST_CC=cc CROSS="${cross_cc%gcc}" TARGET_SYS=Windows CCOPT=-O1
    cp "$copy"/src/{lua,luaconf,lualib,lauxlib,luajit}.h "$cross_folder/include"
    cp "$copy"/src/{lua51.dll,luajit.exe} "$cross_folder/lib"
    cross_package luajit 2.1 lua51
}

# cross_windows DIR [RUNNER...]
cross_windows() {
    need gcc-mingw-w64-x86-64-win32
    cross_start "$1" x86_64-w64-mingw32-gcc windows x86_64 little "${@:2}"
}
