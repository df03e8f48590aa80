# The tests pass on Lua 5.5; and a Lua with 32-bit numbers is refused.
release=5.5.0
source tests/install/conda_lua.sh

refusal=$(cc -fsyntax-only -DLUA_32BITS -I"$conda_prefix/include" -Isrc/include -Ilua/include lua/binding/module.c 2>&1) &&
    die "the binding compiles with LUA_32BITS"
[[ $refusal == *"64-bit numbers"* ]] || die "$refusal"
