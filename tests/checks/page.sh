# The trace page works in headless Chromium.
need chromium
SOURCE_ROOT=$PWD BUILD_ROOT=$PWD/build LUA_PATH="$PWD/tests/support/?.lua;$PWD/lua/?.lua;;" \
    LUA_CPATH="$PWD/build/lua/?.so;;" timeout 600 lua5.4 "$PWD/tests/tools/page_test.lua"
