# The tests pass on Lua 5.4.8, which closes coroutines differently from Debian 12's 5.4.4.
release=5.4.8
source tests/install/conda_lua.sh
