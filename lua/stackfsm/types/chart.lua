---@meta _
-- Types of charts. Never run.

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

---@class stackfsm.Origin
---@field path? string What `fsm.load` was given.
---@field options? stackfsm.LoadOptions With which it would give this chart again.
---@field texts table<string, string> Each file that the chart was made from, by path, as it was read.

---Where the chart came from, for reloading it when one of its files changes.
---@return stackfsm.Origin
function Chart:origin() end

---Makes a machine from a save, and runs no callback.
---@param save table|string|stackfsm.Snapshot
---@param options? stackfsm.RestoreOptions
---@return stackfsm.Machine
---@return stackfsm.Move[]? moves What could not be kept, if anything.
function Chart:restore(save, options) end

---The whole chart as plain tables, for tools.
---@return table
function Chart:describe() end

---The C calls that declared it, and the charts that it is made from, as plain tables.
---@return table
function Chart:describe_calls() end

---Finds what is legal in the chart, but probably wrong.
---@param options? stackfsm.CheckOptions
---@return stackfsm.Finding[]
function Chart:check(options) end

---Plays every way through the chart, to find failures, traps and dead ends.
---@param options? stackfsm.ExploreOptions
---@return stackfsm.Exploration
function Chart:explore(options) end

---Draws the chart. SVG needs Graphviz.
---@param format? "dot"|"mermaid"|"svg" Default: "dot".
---@param options? stackfsm.GraphOptions
---@return string
function Chart:graph(format, options) end
