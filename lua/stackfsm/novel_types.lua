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
---@field waiting? "text"|"line"|"page"|"time"|"choice"|"input"|"stop"
---@field attributes? table<string, any>[] Those of each choice's tag, such as a [button]'s `graphic`.
---@field id? string Of the latest text's line, as in a translation.
---@field initial? string What the field that "input" waits for holds at first.
---@field prompt? string That field's, if it has one.
---@field dead_end? boolean It has stopped at a menu whose choices are all hidden.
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

---Something to translate.
---@class stackfsm.StoryLine
---@field id string
---@field kind "line"|"choice"|"speaker"|"title"|"words"
---@field source string
---@field file string Within the first file's folder.
---@field path string
---@field line integer
---@field speaker? string
---@field problem? string What is wrong with its tags in the machine's language.
---@field usable? boolean Whether that translation is shown all the same.

---A file that `stackfsm text` writes, decoded.
---@class stackfsm.Translation
---@field lines { id: string, text: string?, was: string? }[]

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

---Fills in the field that "input" waits for.
---@param m stackfsm.Machine
---@param text? string Default: the view's `initial`.
---@return boolean? taken Nothing if it was queued.
function novel.answer(m, text) end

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

---Shows the story in another language from now on, and the present page too.
---@param m stackfsm.Machine
---@param translation? stackfsm.Translation Default: the original.
function novel.language(m, translation) end

---All that there is to translate, in the order of the files.
---@param m stackfsm.Machine
---@return stackfsm.StoryLine[]
function novel.lines(m) end

return novel
