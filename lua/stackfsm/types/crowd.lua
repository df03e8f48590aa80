---@meta _
-- Types of crowds. Never run.

---@class stackfsm.CrowdOptions
---@field shared? stackfsm.Vars In place of the defaults.
---@field kernel? string One of `fsm.kernels()`. Default: the first.
---@field keyed? boolean Each member is spawned with a key, and members are in order of key, not of spawning.
---@field seed? integer Mixed into each member's default seed.

---@class stackfsm.MemberOptions: stackfsm.MachineOptions
---@field key? integer From 0. A keyed crowd needs it.
---@field tier? integer From 0 to 63. Default: 0.

---Many machines of one chart. `#crowd` is their number.
---@class stackfsm.Crowd
---@field shared table<string, any> The shared variables, to read and write.
---@operator len: integer
local Crowd = {}

---Adds a member and starts it.
---@param options? stackfsm.MemberOptions
---@return stackfsm.Machine
function Crowd:spawn(options) end

---Runs one frame of every member, or of those in one tier.
---@param dt? number
---@param tier? integer
function Crowd:update(dt, tier) end

---Sends an event to every member, and answers as a machine does: true if any member took it.
---@param name string
---@param event? any
---@return boolean? taken
---@return "unhandled"|"unknown"|"kept"|nil why_not
function Crowd:send(name, event) end

---Moves every member to a state.
---@param name string
---@param data? any
function Crowd:go(name, data) end

---Pushes a state, or a sequence, on every member's stack.
---@param target string|table
---@param data? any
function Crowd:push(target, data) end

---Pops every member's top entry.
---@param result? any
function Crowd:pop(result) end

---Empties every member's stack, and starts it again.
---@param name? string Default: the initial state.
---@param data? any
function Crowd:reset(name, data) end

---The member with a key.
---@param key integer
---@return stackfsm.Machine?
function Crowd:find(key) end

---Walks the changes of members' first innermost states since it was last called. A spawn has no `from`, and a close no
---`to`. Nothing is kept until the first call.
---@return fun(): member: stackfsm.Machine?, from: string?, to: string?, key: integer
function Crowd:changes() end

---Keeps a variable of a keyed crowd in an FFI array, at each member's key. With no array, takes it back.
---@param name string
---@param array? userdata Of double, float, int32_t, uint8_t or bool.
---@param capacity? integer How many items a pointer has room for.
---@param stride? integer Bytes from one item to the next.
function Crowd:bind(name, array, capacity, stride) end

---One variable of every member, in order.
---@param name string
---@param out? any[]|userdata A list to fill and cut to length, or an FFI array of double or float.
---@param capacity? integer How many items an FFI pointer has room for.
---@return any[]
function Crowd:get(name, out, capacity) end

---Writes one variable of every member, in order.
---@param name string
---@param values any[]|userdata A list, or an FFI array of double or float.
---@param capacity? integer How many items an FFI pointer has.
function Crowd:set(name, values, capacity) end

---Every member's first innermost state, or false, in order.
---@param out? (string|false)[] A list to fill and cut to length.
---@return (string|false)[]
function Crowd:states(out) end

---The member at a place in the order.
---@param index integer
---@return stackfsm.Machine?
function Crowd:at(index) end

---Walks the members, or those in a state. They may be closed along the way.
---@param name? string
---@return fun(): stackfsm.Machine?
function Crowd:each(name) end

---How many members there are, or how many are in a state.
---@param name? string
---@return integer
function Crowd:count(name) end

---How many members ran on vector instructions in the last frame, and how many one by one.
---@return { kernel: string, by_column: integer, by_row: integer }
function Crowd:stats() end

---Closes every member, and the crowd.
function Crowd:close() end

---@return stackfsm.Chart
function Crowd:chart() end
