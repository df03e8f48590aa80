# The binding builds for LuaJIT, and the tests pass there.
need libluajit-5.1-dev luajit
build "$work" -Dlua_name=luajit -Dauto_features=enabled -Dwerror=true
meson test -C "$work" --no-rebuild --print-errorlogs --no-suite slow
