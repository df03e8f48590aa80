-- Puts the page together from the files in page/: with a recording in it, or empty, for the debugger to feed.
local json = require "dkjson"
local new_scene = require "stackfsm.page.scene"
local pack = require "stackfsm.page.run"
local source = require "stackfsm.source"

local FOLDER = debug.getinfo(1, "S").source:match("^@(.*)%.lua$") .. "/"

local function assets(...)
  local texts = {}
  for index, name in ipairs { ... } do texts[index] = assert(source.read(FOLDER .. name)) end
  return table.concat(texts, "\n")
end

local function filled(parts)
  parts.style = assets("page.css") .. (parts.style or "")
  parts.script = assets("series.js", "frames.js", "picture.js", "timeline.js", "log.js", "panels.js", "page.js")
    .. parts.script
  return (assets("page.html"):gsub("{{(%l+)}}", parts))
end

local page = {}

---@param recording stackfsm.Recording
---@return string
function page.of_recording(recording)
  if #recording.frames == 0 then error("the recorder has kept no frames", 0) end
  local scene = new_scene(recording.model)
  local run = pack(recording.frames, scene)
  return filled {
    connect = "'none'",
    script = assets("playback.js"),
    controls = "",
    -- Inside a script element, "</script>" and "<!--" would be markup.
    data = (json.encode({ scene = scene:data(run), run = run }):gsub("<", "\\u003c")),
  }
end

---The debugger's page, which asks its server for everything.
---@return string
function page.live()
  return filled {
    connect = "'self'",
    style = assets("live.css"),
    script = assets("controls.js", "live.js"),
    controls = assets("live.html"),
    data = "",
  }
end

return page
