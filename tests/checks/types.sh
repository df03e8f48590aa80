# The shipped Lua and the example charts agree with the annotations, as set up in .luarc.json.
need_conda lua-language-server lua-language-server=3.17
lua-language-server --check "$PWD" --checklevel Warning --check_format pretty \
    --logpath "$work/log" --metapath "$work/meta" |
    tr '\r' '\n' | sed -E 's/\x1b\[[0-9;]*m//g; /^([>=]{20}|Initializing| *$)/d'
