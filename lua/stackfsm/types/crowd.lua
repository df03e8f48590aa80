---@meta _
-- Types of crowds. Never run.

---@class stackfsm.CrowdOptions
---@field shared? stackfsm.Vars In place of the defaults.
---@field kernel? string One of `fsm.kernels()`. Default: the first.

---Many machines of one chart. `#crowd` is their number.
---@class stackfsm.Crowd
---@field shared table<string, any> The shared variables, to read and write.
---@operator len: integer
local Crowd = {}

---Adds a member and starts it.
---@param options? stackfsm.MachineOptions
---@return stackfsm.Machine
function Crowd:spawn(options) end

---Runs one frame of every member.
---@param dt? number
function Crowd:update(dt) end

---Sends an event to every member.
---@param name string
---@param event? any
function Crowd:send(name, event) end

---One variable of every member, in spawn order.
---@param name string
---@param out? any[]|userdata A list to fill and cut to length, or an FFI array of double or float.
---@param capacity? integer How many items an FFI pointer has room for.
---@return any[]
function Crowd:get(name, out, capacity) end

---Writes one variable of every member, in spawn order.
---@param name string
---@param values any[]|userdata A list, or an FFI array of double or float.
---@param capacity? integer How many items an FFI pointer has.
function Crowd:set(name, values, capacity) end

---Every member's first innermost state, or false, in spawn order.
---@param out? (string|false)[] A list to fill and cut to length.
---@return (string|false)[]
function Crowd:states(out) end

---The member at a place in spawn order.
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
