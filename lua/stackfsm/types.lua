---@meta stackfsm
-- Types of the C module `stackfsm`, for editors that use lua-language-server. Never run.

---A callback is a function, or a string of statements.
---@alias stackfsm.Callback string|fun(context: any, m: stackfsm.Machine, data: any)
---@alias stackfsm.Update string|fun(context: any, m: stackfsm.Machine, dt: number, data: any)
---@alias stackfsm.Run string|fun(context: any, m: stackfsm.Machine, data: any, dt: number)
---@alias stackfsm.Action string|fun(context: any, m: stackfsm.Machine, event: any, data: any)
---@alias stackfsm.Condition string|fun(context: any, m: stackfsm.Machine, event: any, data: any): any

---@alias stackfsm.Vars table<string, number|boolean|string>
---@alias stackfsm.Functions table<string, fun(context: any, ...: any): any>
---States to push, in the order in which they are to run. Each is a name, or { name, data }.
---@alias stackfsm.Sequence (string|any[])[]

---What `fsm.state` makes, to be listed in a chart or in another state.
---@class stackfsm.State

---@class stackfsm.Trigger
---@field on? string|string[] The event, several, or "*" for any. Without it, the trigger is polled once a frame.
---@field when? stackfsm.Condition Must hold for the trigger to fire.
---@field after? number|string Seconds that the state must have been active.
---@field always? boolean Try it after every change, and not once a frame.
---@field action? stackfsm.Action Runs between the exits and the entries.
---@field to? string Change to this state.
---@field push? string|stackfsm.Sequence Cover the top entry with this top-level state, or these.
---@field pop? boolean Remove the top entry.
---@field reset? string|true Exit the whole stack, then enter this state.
---@field data? any For the target, or the pop's result. Default: the event's value.
---@field reenter? boolean With a `to` inside the trigger's own state: leave and enter that state too.

---@class stackfsm.StateBody
---@field [integer] stackfsm.State|stackfsm.Trigger Child states and triggers, in order.
---@field enter? stackfsm.Callback
---@field update? stackfsm.Update Runs once a frame while the state is in the top entry.
---@field exit? stackfsm.Callback
---@field pause? stackfsm.Callback Runs when a push covers the state.
---@field resume? stackfsm.Callback Runs when a pop uncovers the state.
---@field draw? stackfsm.Callback Runs in `m:draw()`, covered or not.
---@field opaque? boolean Entries under this one are not drawn.
---@field run? stackfsm.Run Makes the state a step: it is taken off the stack, and runs once.
---@field routine? fun(context: any, m: stackfsm.Machine, data: any) Runs as a coroutine, which may wait and call.
---@field scenario? string Makes the state a step that plays this file.
---@field read? fun(path: string): string?, string? Gives the text of a scenario's file, in place of the disk.
---@field lenient? boolean The scenario's mistakes are left for `chart:check()`, and playing it fails.
---@field data? any Copied afresh whenever the state is given no data.
---@field initial? string The descendant to start in. Default: the first child.
---@field parallel? boolean All children are active together.
---@field final? boolean Nested: sends "done.PARENT". Top-level: the machine is done.
---@field history? "shallow"|"deep" Makes the state stand for what its parent last had active.
---@field meta? any Your own value, for `chart:meta(name)`.

---@class stackfsm.ChartBody
---@field [integer] stackfsm.State|stackfsm.Trigger Top-level states, and triggers that apply in every state.
---@field vars? stackfsm.Vars Each machine's variables. A default fixes the type.
---@field shared? stackfsm.Vars Variables with one value for a whole crowd. Strings only read them.
---@field functions? stackfsm.Functions What strings may call.
---@field imports? string[] More functions, which whoever loads the script supplies.
---@field enter? stackfsm.Callback Runs in `new`.
---@field update? stackfsm.Update Runs once a frame, before those of the states.
---@field exit? stackfsm.Callback Runs in `close`.
---@field initial? string|false The state to start in, or false for an empty stack. Default: the first.
---@field budget? integer Steps, events and changes allowed to a machine in one call. Default: 100,000.
---@field version? number|string Goes into saves.
---@field migrate? fun(save: table): table? Edits a copy of a save that has another version.
---@field meta? any Your own value, for `chart:meta()`.

---@class stackfsm.MachineOptions
---@field context? any The first argument of every callback. Default: a new table.
---@field vars? stackfsm.Vars In place of the defaults.
---@field seed? integer For the machine's random numbers. Default: its number in its crowd or chart.
---@field watch? stackfsm.Watcher Told of everything from the start.

---@class stackfsm.LoneMachineOptions: stackfsm.MachineOptions
---@field shared? stackfsm.Vars In place of the defaults.

---@class stackfsm.CrowdOptions
---@field shared? stackfsm.Vars In place of the defaults.
---@field kernel? string One of `fsm.kernels()`. Default: the first.

---@class stackfsm.Codec
---@field encode? fun(value: any): any Turns a held value that is not plain data into some.
---@field decode? fun(encoded: any): any Turns it back.

---@class stackfsm.RestoreOptions: stackfsm.Codec
---@field context? any
---@field watch? stackfsm.Watcher

---A copy in memory, which fits only the chart that it was taken with.
---@class stackfsm.Snapshot

---What a reload could not keep.
---@class stackfsm.Move
---@field kind "state"|"routine"|"variable"|"line" What is gone, started again or was retyped.
---@field from string
---@field to? string
---@field member? integer Its place in the crowd.

---@class stackfsm.LoadOptions
---@field functions? stackfsm.Functions For the chart's `imports`.
---@field name? string What messages call the script.
---@field read? fun(path: string): string?, any? Reads a file, in place of the file system.
---@field env? table The script's globals. Default: a harmless few.
---@field max_instructions? integer How long a script with no `env` may run while it loads.
---@field max_memory? integer How many bytes it may take meanwhile.
---@field report? fun(message: string) Told of every mistake in the chart, and not just the first.

---@class stackfsm
---@field version string
local fsm = {}

---The instruction sets that crowds can use on this processor, fastest first.
---@return string[]
function fsm.kernels() end

---Declares a chart: `fsm.chart "name" { ... }`. A mistake in it raises an error.
---@param name string
---@return fun(body: stackfsm.ChartBody): stackfsm.Chart
function fsm.chart(name) end

---Declares a state: `fsm.state "name" { ... }`.
---@param name string Unique in its chart.
---@return fun(body: stackfsm.StateBody): stackfsm.State
function fsm.state(name) end

---Runs a script, away from your globals and files, and returns its chart.
---@param path string
---@param options? stackfsm.LoadOptions
---@return stackfsm.Chart? chart
---@return string? problem
function fsm.load(path, options) end

---As `fsm.load`, for a script's text.
---@param text string
---@param options? stackfsm.LoadOptions
---@return stackfsm.Chart? chart
---@return string? problem
function fsm.load_string(text, options) end

---A definition, which never changes.
---@class stackfsm.Chart
local Chart = {}

---Makes a machine and starts it.
---@param options? stackfsm.LoneMachineOptions
---@return stackfsm.Machine
function Chart:new(options) end

---Makes an empty crowd.
---@param options? stackfsm.CrowdOptions
---@return stackfsm.Crowd
function Chart:crowd(options) end

---The `meta` of a state, or of the chart.
---@param name? string
---@return any
function Chart:meta(name) end

---@return string
function Chart:name() end

---Makes a machine from a save, and runs no callback.
---@param save table|stackfsm.Snapshot
---@param options? stackfsm.RestoreOptions
---@return stackfsm.Machine
function Chart:restore(save, options) end

---The whole chart as plain tables, for tools.
---@return table
function Chart:describe() end

---Finds what is legal in the chart, but probably wrong.
---@param options? stackfsm.ToolOptions
---@return stackfsm.Finding[]
function Chart:check(options) end

---Draws the chart. SVG needs Graphviz.
---@param format? "dot"|"mermaid"|"svg" Default: "dot".
---@param options? stackfsm.GraphOptions
---@return string
function Chart:graph(format, options) end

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

---Starts to record what happens, for a trace. It takes over the watcher.
---@param options? stackfsm.RecordOptions
---@return stackfsm.Recorder
function Machine:record(options) end

---@return stackfsm.Chart
function Machine:chart() end

---The machine as a plain table, for your save file.
---@param options? stackfsm.Codec
---@return table
function Machine:save(options) end

---A cheap copy in memory, for rollback.
---@param old? stackfsm.Snapshot One to overwrite.
---@return stackfsm.Snapshot
function Machine:snapshot(old) end

---Goes back to a save or a snapshot, and runs no callback. One that does not fit raises an error and changes nothing.
---@param save table|stackfsm.Snapshot
---@param options? stackfsm.Codec
function Machine:restore(save, options) end

---Moves to an edited chart, keeping the stack, times and variables.
---@param chart stackfsm.Chart
---@return stackfsm.Move[]
function Machine:reload(chart) end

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

---The crowd as a plain table, for your save file.
---@param options? stackfsm.Codec
---@return table
function Crowd:save(options) end

---A cheap copy in memory, for rollback.
---@param old? stackfsm.Snapshot One to overwrite.
---@return stackfsm.Snapshot
function Crowd:snapshot(old) end

---Goes back to a save or a snapshot, and runs no callback. One that does not fit raises an error and changes nothing.
---@param save table|stackfsm.Snapshot
---@param options? stackfsm.Codec
function Crowd:restore(save, options) end

---Moves to an edited chart, keeping the stack, times and variables.
---@param chart stackfsm.Chart
---@return stackfsm.Move[]
function Crowd:reload(chart) end

return fsm
