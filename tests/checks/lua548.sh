# The tests pass on Lua 5.4.8, which closes coroutines differently from Debian 12's 5.4.4.
need_conda lua548 lua=5.4.8
# It borrows Debian's libraries, which it does not look for.
mkdir -p "$work/pkgconfig" "$conda_prefix/lib/lua/5.4"
for name in argparse dkjson cjson; do
    file=$(PATH=${PATH#*:} lua5.4 -e "print(select(2, require '$name'))")
    ln -sf "$file" "$conda_prefix/lib/lua/5.4/"
done
cat >"$work/pkgconfig/lua548.pc" <<END
Name: Lua
Description: conda-forge's Lua
Version: 5.4.8
Cflags: -I$conda_prefix/include
Libs: -L$conda_prefix/lib -llua -lm -Wl,-rpath,$conda_prefix/lib
END
configure "$work/build" -Dpkg_config_path="$work/pkgconfig" -Dlua_name=lua548 -Dauto_features=enabled -Dwerror=true \
    -Doptimization=1
quietly meson compile -C "$work/build" lua_host

echo 'print(io.open("/proc/self/maps"):read("a"))' >"$work/libraries.lua"
"$work/build/tests/lua_host" "$work/libraries.lua" | grep -F "$conda_prefix/lib/liblua" >/dev/null ||
    die "the tests would run on another Lua"
meson test -C "$work/build" --print-errorlogs --suite lua --no-suite slow
