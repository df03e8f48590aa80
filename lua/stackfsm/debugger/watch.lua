-- The last minute of the machine or crowd that the page shows, built from its game's reports.
local model = require "stackfsm.model"
local new_scene = require "stackfsm.page.scene"
local pack = require "stackfsm.page.run"
local recording = require "stackfsm.recording"

---@class stackfsm.Watch
---@field recording stackfsm.Recording
---@field scene? stackfsm.Scene Nil until the game has described the chart.
---@field package standing table How the machine stood at the last frame. A game reports only what changes.
---@field package drawing? table The scene's data, while it is up to date.
---@field package version? integer The drawing's.
local Watch = {}
Watch.__index = Watch

local SECONDS_KEPT, MOST_FRAMES = 60, 30000
local last_version = 0

---@private
function Watch:end_frame(report)
  local kept = self.recording
  self.standing = report.stack and report or self.standing
  for _, field in ipairs { "stack", "below", "states", "covered", "where" } do report[field] = self.standing[field] end
  local frame = kept:end_frame(report.dt, report)
  local oldest = math.max(kept.oldest, frame.frame + 1 - MOST_FRAMES)
  while kept:frame_at(oldest).time < frame.time - SECONDS_KEPT do oldest = oldest + 1 end
  kept:drop_before(oldest)
end

---Takes a chart, a notice or the end of a frame.
---@param report table
function Watch:receive(report)
  if report.chart then
    local chart = model.of_description(report.chart, { read = function(path) return report.files[path] end })
    self.recording:set_model(chart)
    self.scene, self.drawing = new_scene(chart), nil
  elseif report.kind then
    self.recording:notice(report.kind, report.name, report.value, report)
  elseif report.dt then
    self:end_frame(report)
  end
end

---What a page lacks: the frames after `after`, or else a new scene with all of them.
---@param version integer? That of the page's scene.
---@param after integer? Its last frame.
---@return table
function Watch:update_for(version, after)
  local kept, scene = self.recording, self.scene
  if not scene or kept.last.frame < 0 then return {} end
  local previous = self.drawing and version == self.version and kept:frame_at(after or -1)
  if previous then
    local frames = {}
    for number = after + 1, kept.last.frame do frames[#frames + 1] = kept:frame_at(number) end
    if not frames[1] then return { version = version } end
    local run = pack(frames, scene, previous)
    if scene:shows(run) then return { version = version, run = run, oldest = kept.oldest } end
  end
  local run = pack(kept.frames, scene)
  if not self.drawing or not scene:shows(run) then
    last_version = last_version + 1
    self.drawing, self.version = scene:data(run), last_version
  end
  return { version = self.version, scene = self.drawing, run = run, oldest = kept.oldest }
end

---@return stackfsm.Watch
return function() return setmetatable({ recording = recording.new {}, standing = {} }, Watch) end
