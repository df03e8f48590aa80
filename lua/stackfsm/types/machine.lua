---@meta _
-- Types of machines. Never run.

---@class stackfsm.MachineOptions
---@field context? any The first argument of every callback. Default: a new table.
---@field vars? stackfsm.Vars In place of the defaults.
---@field seed? integer For the machine's random numbers. Default: from its key, or its number in its crowd or chart.
---@field initial? string The state to start in, in place of the chart's.
---@field watch? stackfsm.Watcher Told of everything from the start.
---@field observe? stackfsm.Observer Likewise, as with `m:observe`.

---@class stackfsm.LoneMachineOptions: stackfsm.MachineOptions
---@field shared? stackfsm.Vars In place of the defaults.

---One running copy of a chart. Requests that its own callbacks make are queued, and return nothing.
---@class stackfsm.Machine
---@field vars table<string, any> Its variables, to read and write.
---@field shared table<string, any> The variables that it shares with its crowd.
---@field context any The first argument of every callback.
local Machine = {}

---Runs one frame.
---@param dt? number Seconds. Default: 0.
---@return boolean running False once the machine is done.
function Machine:update(dt) end

---The first half of `update`: steps, time and `update` callbacks.
---@param dt? number
function Machine:act(dt) end

---The second half of `update`: triggers, then steps.
function Machine:poll() end

---Calls `draw` of the entered states, from the bottom of the stack up.
function Machine:draw() end

---In a callback: ends this frame's steps, updates and polls.
function Machine:halt() end

---Sends an event.
---@param name string
---@param event? any
---@return boolean? taken
---@return "unhandled"|"unknown"|nil why
function Machine:send(name, event) end

---Changes state.
---@param name string
---@param data? any
function Machine:go(name, data) end

---Covers the top entry with a top-level state, or with a sequence of them.
---@param name string|stackfsm.Sequence
---@param data? any
function Machine:push(name, data) end

---Removes the top entry, and sends "popped.NAME" with the result.
---@param result? any
function Machine:pop(result) end

---Exits the whole stack, then enters a state.
---@param name? string Default: the initial state.
---@param data? any
function Machine:reset(name, data) end

---Exits everything, and takes a member out of its crowd. The machine is then of no more use.
function Machine:close() end

---The first change that a poll would make. It changes nothing.
---@return string? target Nil for a pop.
---@return "to"|"push"|"pop"|"reset"|nil how Nil if nothing would change.
function Machine:peek() end

---Whether a trigger would take the event. It changes nothing.
---@param name string
---@param event? any
---@return boolean
function Machine:can(name, event) end

---@class stackfsm.WhyTrigger
---@field trigger integer Its place in the description's triggers.
---@field state string
---@field file? string
---@field line? integer
---@field text string
---@field verdict "fires"|"false"|"waiting"|"outranked"|"there"|"spent"|"failed"|"asleep"
---@field reason string
---@field parts? { text: string, value: any }[] Of its condition, inner ones first.
---@field left? number Seconds, of its timer.
---@field period? number
---@field outranked_by? integer

---Explains what sending the event would do or, with no name, what a poll would. Changes nothing.
---@param name? string
---@param event? any
---@return string text
---@return stackfsm.WhyTrigger[] triggers
function Machine:why(name, event) end

---The paused states of an entry of the stack, outermost first. None unless it is covered.
---@param place integer From 1, at the bottom.
---@return string[]
function Machine:covered(place) end

---The events that `buffer` and `defer` are keeping. A deferred one has no `left`.
---@return { name: string, left: number? }[]
function Machine:kept() end

---The top entry's innermost state, or one for each region. Nil if the stack is empty.
---@return string ...
function Machine:state() end

---Whether the state is active in the top entry.
---@param name string
---@return boolean
function Machine:is(name) end

---The stack's top-level states, bottom first.
---@return string[]
function Machine:stack() end

---Seconds that a state has been active, or nil if it is not.
---@param name? string Default: the running callback's state, or else the innermost.
---@return number?
function Machine:time(name) end

---Whether the stack is empty, or has a top-level final state on top.
---@return boolean
function Machine:done() end

---As `math.random`, from the machine's own generator.
---@overload fun(self: stackfsm.Machine): number
---@param low integer
---@param high? integer
---@return integer
function Machine:random(low, high) end

---@alias stackfsm.Happening
---| "enter"|"exit"|"pause"|"resume"|"run"|"event"|"unhandled"|"trigger"|"go"|"push"|"pop"|"reset"|"drop"|"halt"
---@alias stackfsm.Watcher fun(kind: stackfsm.Happening, name: string, value: any)

---Tells a function of everything that happens, in order.
---@param watcher? stackfsm.Watcher Nil stops it.
function Machine:watch(watcher) end

---@alias stackfsm.Observer fun(kind: string, name: string, value: any, state: string?)

---Adds one of any number of observers. They are told all that a watcher is, and more.
---@param observer stackfsm.Observer
---@return fun() stop
function Machine:observe(observer) end

---In a routine: goes on later.
---@param seconds? number Default: the next frame.
function Machine:wait(seconds) end

---In a routine: pushes, and goes on when the state resumes.
---@param name string|stackfsm.Sequence
---@param data? any
---@return any result What the pop gave.
function Machine:call(name, data) end

---Exits everything above the nearest scenario on the stack, and makes it go on at the label.
---@param label? string Default: the file's start.
---@param file? string Default: the scenario's present one.
function Machine:jump(label, file) end

---@class stackfsm.Location
---@field file string Within the first file's folder.
---@field label string Empty before the first.
---@field title? string The label's.
---@field line integer
---@field moved boolean It was saved on a line that has since been taken out, and goes on from this one.

---Where the nearest scenario on the stack is.
---@return stackfsm.Location?
function Machine:where() end

---Starts to record what happens, for a trace.
---@param options? stackfsm.RecordOptions
---@return stackfsm.Recorder
function Machine:record(options) end

---@return stackfsm.Chart
function Machine:chart() end

---A member's key or, in a crowd with no keys, its number in order of spawning. A lone machine has none.
---@return integer?
function Machine:key() end

---A member's tier, after moving it to another if one is given.
---@param tier? integer From 0 to 63.
---@return integer
function Machine:tier(tier) end

---The data of the state's topmost copy.
---@param name? string Default: the running callback's state, else the innermost.
---@return any
function Machine:data(name) end

---The first innermost state that the last change left or covered.
---@return string?
function Machine:previous() end

---The name of the event that is being handled.
---@return string?
function Machine:event() end

---@return boolean
function Machine:closed() end
