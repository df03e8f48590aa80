# Builds for conda-forge's Lua of the version $release, and runs the Lua tests on it.
name=lua${release//./}
need_conda "$name" "lua=$release"
# It borrows Debian's libraries, which it does not look for.
mkdir -p "$work/pkgconfig" "$conda_prefix/lib/lua/${release%.*}"
for library in argparse dkjson cjson; do
    file=$(PATH=${PATH#*:} lua5.4 -e "print(select(2, require '$library'))")
    ln -sf "$file" "$conda_prefix/lib/lua/${release%.*}/"
done
# Debian's cjson is compiled for 5.4.
if [[ $release != 5.4.* ]]; then
    need_source lua-cjson
    rm "$conda_prefix/lib/lua/${release%.*}/cjson.so"
    cc -O1 -w -shared -fPIC -I"$conda_prefix/include" "$source_folder"/{lua_cjson,strbuf,fpconv}.c \
        -o "$conda_prefix/lib/lua/${release%.*}/cjson.so"
fi
cat >"$work/pkgconfig/$name.pc" <<END
Name: Lua
Description: conda-forge's Lua
Version: $release
Cflags: -I$conda_prefix/include
Libs: -L$conda_prefix/lib -llua -lm -Wl,-rpath,$conda_prefix/lib
END
configure "$work/build" -Dpkg_config_path="$work/pkgconfig" -Dlua_name="$name" -Dauto_features=enabled -Dwerror=true \
    -Doptimization=1
quietly meson compile -C "$work/build" lua_host

echo 'print(io.open("/proc/self/maps"):read("a"))' >"$work/libraries.lua"
"$work/build/tests/lua_host" "$work/libraries.lua" | grep -F "$conda_prefix/lib/liblua" >/dev/null ||
    die "the tests would run on another Lua"
meson test -C "$work/build" --print-errorlogs --suite lua --no-suite slow
