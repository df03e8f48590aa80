# The shipped Lua and the example charts agree with the annotations, as set up in .luarc.json.
need_conda lua-language-server lua-language-server=3.17

check_folder() {
    lua-language-server --check "$1" --checklevel Warning --check_format pretty \
        --logpath "$work/log" --metapath "$work/meta" |
        tr '\r' '\n' | sed -E 's/\x1b\[[0-9;]*m//g; /^([>=]{20}|Initializing| *$)/d'
}

check_folder "$PWD"

# A game that is set up as docs/reference.md says is told of its mistakes.
mkdir -p "$work/game"
echo "{ \"workspace.library\": [\"$PWD/lua\"] }" >"$work/game/.luarc.json"
cat >"$work/game/door.lua" <<'LUA'
local fsm = require "stackfsm"
local door = fsm.chart "door" { fsm.state "shut" { history = "wide" } }
door:new():sned("pull")
fsm.state "open" { { after = true, to = "shut" } }
LUA
found=$(check_folder "$work/game" || true)
for line in 2 3 4; do
    [[ $found == *"door.lua:$line:"* ]] || die "the annotations let line $line of $work/game/door.lua pass: $found"
done
