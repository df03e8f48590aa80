# The binding builds for LuaJIT, and the tests pass there.
need libluajit-5.1-dev luajit
take_turn "$work"
configure "$work" -Dlua_name=luajit -Dauto_features=enabled -Dwerror=true -Doptimization=1
meson test -C "$work" --print-errorlogs --suite lua --no-suite slow
