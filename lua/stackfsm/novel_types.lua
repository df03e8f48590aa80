---@meta stackfsm.novel
-- Types of the C module `stackfsm.novel`, for editors that use lua-language-server. Never run.

---The page, for a host to draw.
---@class stackfsm.View
---@field number integer Goes up whenever the text is cleared.
---@field speaker? string Of the latest text.
---@field face? string
---@field text string What has been typed so far, with "\n" for [r].
---@field rest string What is still to be typed, so that a layout need not jump.
---@field choices string[] Empty until [s] offers them.
---@field waiting? "text"|"line"|"page"|"time"|"choice"|"stop"
---@field skipping boolean
---@field can_go_back boolean

---@class stackfsm.BacklogEntry
---@field text string
---@field speaker? string
---@field choice? boolean The reader chose this.

---What outlives loads, as a plain table.
---@class stackfsm.Memory
---@field vars stackfsm.Vars The `sf.` variables.
---@field read string[] The ids of the texts that have been read.

---@class stackfsm.NovelOptions
---@field speed? number Characters a second; 0 shows text at once. Default: 40.

---@class stackfsm.novel
local novel = {}

---The states for text, waits and choices, as one item of a chart's list. The chart's own tags replace them.
---@param options? stackfsm.NovelOptions
---@return stackfsm.State
function novel.states(options) end

---@param m stackfsm.Machine
---@return stackfsm.View
function novel.view(m) end

---Completes the text that is being typed, or else ends an [l] or a [p].
---@param m stackfsm.Machine
---@return boolean? taken Nothing if it was queued.
function novel.click(m) end

---@param m stackfsm.Machine
---@param number integer From 1.
---@return boolean? taken Nothing if it was queued.
function novel.choose(m, number) end

---Drops waits, until unread text or an [s].
---@param m stackfsm.Machine
---@param on? boolean Default: true.
function novel.skip(m, on) end

---Rewinds to the end of the page before.
---@param m stackfsm.Machine
---@return boolean? done False if there is none; nothing if it was queued.
function novel.back(m) end

---What led to this page, oldest first.
---@param m stackfsm.Machine
---@return stackfsm.BacklogEntry[]
function novel.backlog(m) end

---The `sf.` variables and read marks, which no save holds.
---@param m stackfsm.Machine
---@return stackfsm.Memory
function novel.memory(m) end

---Sets the `sf.` variables, and adds the read marks.
---@param m stackfsm.Machine
---@param memory stackfsm.Memory
function novel.remember(m, memory) end

return novel
