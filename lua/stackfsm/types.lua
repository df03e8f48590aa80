---@meta stackfsm
-- Types of the C module `stackfsm`, for editors that use lua-language-server. Never run. Its objects' are in types/.

---@class stackfsm.LoadOptions
---@field functions? stackfsm.Functions For the chart's `imports`.
---@field chart? string Which one, if the script returns a table of charts.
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

---The lone machines and crowds that are neither closed nor collected, oldest first.
---@return (stackfsm.Machine|stackfsm.Crowd)[]
function fsm.live() end

---@class stackfsm.ReloadReport
---@field text string What happened, for people.
---@field reloaded (stackfsm.Machine|stackfsm.Crowd)[]
---@field moves table[] As `m:reload` gives them, each with its `subject`.
---@field problems string[]

---Reloads every live machine and crowd whose chart's files have been edited. Nil if there was nothing to do.
---@param dt? number With it, the files are read four times a second; without, now.
---@return stackfsm.ReloadReport?
function fsm.reload_edited(dt) end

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

---As `fsm.load`, but gives all the charts of a script that returns a table of them, by name.
---@param path string
---@param options? stackfsm.LoadOptions
---@return table<string, stackfsm.Chart>? charts
---@return string? problem
function fsm.load_all(path, options) end

---As `fsm.load`, for a script's text.
---@param text string
---@param options? stackfsm.LoadOptions
---@return stackfsm.Chart? chart
---@return string? problem
function fsm.load_string(text, options) end

return fsm
