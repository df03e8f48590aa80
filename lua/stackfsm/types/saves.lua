---@meta _
-- Types of saves, snapshots and reloading. Never run.

---@class stackfsm.Codec
---@field encode? fun(value: any): any Turns a held value that is not plain data into some.
---@field decode? fun(encoded: any): any Turns it back.

---@class stackfsm.SaveOptions: stackfsm.Codec
---@field bytes? boolean Gives a string, which is far smaller and quicker than a table.

---@class stackfsm.RestoreOptions: stackfsm.SaveOptions
---@field context? any
---@field watch? stackfsm.Watcher
---@field observe? stackfsm.Observer

---A copy in memory, which fits only the chart that it was taken with.
---@class stackfsm.Snapshot

---What a reload or a restore could not keep.
---@class stackfsm.Move
---@field kind "state"|"routine"|"variable"|"line" What is gone, started again or was retyped.
---@field from string
---@field to? string
---@field member? integer Its place in the crowd.

---@class stackfsm.Machine
local Machine = {}

---The machine as a plain table or as bytes, for your save file.
---@param options? stackfsm.SaveOptions
---@return any save A table or, with `bytes`, a string.
function Machine:save(options) end

---A cheap copy in memory, for rollback.
---@param old? stackfsm.Snapshot One to overwrite.
---@return stackfsm.Snapshot
function Machine:snapshot(old) end

---Goes back to a save or a snapshot, and runs no callback. One that does not fit raises an error and changes nothing.
---@param save table|string|stackfsm.Snapshot
---@param options? stackfsm.SaveOptions
---@return stackfsm.Move[]? moves What could not be kept, if anything.
function Machine:restore(save, options) end

---A number that is equal for equal machines on every platform, for finding desyncs.
---@return integer
function Machine:checksum() end

---Moves to an edited chart, keeping the stack, times and variables.
---@param chart stackfsm.Chart
---@return stackfsm.Move[]
function Machine:reload(chart) end

---@class stackfsm.Crowd
local Crowd = {}

---The crowd as a plain table or as bytes, for your save file.
---@param options? stackfsm.SaveOptions
---@return any save A table or, with `bytes`, a string.
function Crowd:save(options) end

---A cheap copy in memory, for rollback.
---@param old? stackfsm.Snapshot One to overwrite.
---@return stackfsm.Snapshot
function Crowd:snapshot(old) end

---Goes back to a save or a snapshot, and runs no callback. One that does not fit raises an error and changes nothing.
---@param save table|string|stackfsm.Snapshot
---@param options? stackfsm.SaveOptions
---@return stackfsm.Move[]? moves What could not be kept, if anything.
function Crowd:restore(save, options) end

---A number that is equal for equal crowds on every platform, for finding desyncs.
---@return integer
function Crowd:checksum() end

---Moves to an edited chart, keeping the stack, times and variables.
---@param chart stackfsm.Chart
---@return stackfsm.Move[]
function Crowd:reload(chart) end

---The members that the last restore made anew, which have empty contexts.
---@return stackfsm.Machine[]
function Crowd:newcomers() end
