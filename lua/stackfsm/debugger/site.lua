-- Answers the browser: admits only the page that was opened with the token, and holds each poll until there is news.
local json = require "dkjson"
local page = require "stackfsm.page"
local server = require "stackfsm.server"
local text = require "stackfsm.text"

---@class stackfsm.Site
---@field address string The page's, with its token.
---@field package http table
---@field package desk stackfsm.Desk
---@field package token string
---@field package hosts table<string, true>
---@field package polls { id: integer, since: number, fields: table }[]
---@field package gone_at number When the page is taken for gone, unless it polls again.
---@field package listed number When the games were last asked for their lists.
local Site = {}
Site.__index = Site

-- In seconds. A hidden tab's timers are slowed to one a minute, so the page has none: the wait is here.
local SHORTEST_POLL, LONGEST_POLL = 0.05, 1
-- How long a page may be silent before it is taken for gone; and one that has said it is leaving, as a reload does.
local SILENCE, SILENCE_AFTER_LEAVING = 30, 3
local HTML, PLAIN = "text/html; charset=utf-8", "text/plain; charset=utf-8"

local function encoded(value) return 200, "application/json", text.valid_json(json.encode(value) --[[@as string]]) end

-- The Host stops a site whose name was pointed at this machine, and the Origin one that posts here.
---@private
function Site:admitted_path(request)
  local token, path = request.path:match("^/(%x+)/(.*)$")
  local is_own = request.origin == "http://" .. (request.host or "") or not request.origin and request.method == "GET"
  return self.hosts[request.host or ""] and is_own and token == self.token and path or nil
end

---@private
function Site:respond(request, now)
  local path, watch = self:admitted_path(request), self.desk.watch
  if not path then return 403, PLAIN, "Open the address that `stackfsm debug` printed.\n" end
  local route = request.method .. " " .. path
  if route == "GET " then return 200, HTML, page.live() end
  if route == "GET trace.html" and watch and watch.recording.frames[1] then return 200, HTML, watch.recording:html() end
  if route == "POST leave" then
    self.gone_at = now + SILENCE_AFTER_LEAVING
    return 200, PLAIN, ""
  end
  if route ~= "POST poll" and route ~= "POST act" then return 404, PLAIN, "There is no such page.\n" end
  local fields = json.decode(request.body)
  if type(fields) ~= "table" then return 400, PLAIN, "The body is not a JSON object.\n" end
  if route == "POST act" then return encoded { problem = self.desk:act(fields) } end
  self.gone_at = now + SILENCE
  self.desk:set_has_page(true)
  table.insert(self.polls, { id = request.id, since = now, fields = fields })
end

-- A failure, such as that Graphviz is missing, is shown in the page.
---@private
function Site:answer(id, respond, ...)
  local ok, status, type, body = pcall(respond, ...)
  if not ok then status, type, body = 500, PLAIN, text.printable_lines(tostring(status)) end
  if status then self.http:answer(id, status, type, body) end
end

---Does what is due, and does not wait.
---@param now number Seconds.
function Site:serve(now)
  for request in self.http.take, self.http do self:answer(request.id, self.respond, self, request, now) end
  local desk, waiting = self.desk, {}
  for _, poll in ipairs(self.polls) do
    if now - poll.since >= (poll.fields.revision == desk.revision and LONGEST_POLL or SHORTEST_POLL) then
      self:answer(poll.id, function() return encoded(desk:update_for(poll.fields)) end)
    else
      waiting[#waiting + 1] = poll
    end
  end
  self.polls = waiting
  if now > self.gone_at then desk:set_has_page(false) end
  if now - self.listed >= desk:seconds_between_lists() then
    self.listed = now
    desk:refresh_lists()
  end
end

function Site:close() self.http:close() end

---@param desk stackfsm.Desk
---@param port integer Or 0 for any.
---@return stackfsm.Site?, string?
return function(desk, port)
  local http = server.listen(port)
  if not http then return nil, ("cannot listen on port %d; is it in use?"):format(port) end
  local host, token = "127.0.0.1:" .. http:port(), server.secret()
  return (setmetatable({
    address = ("http://%s/%s/"):format(host, token),
    http = http,
    desk = desk,
    token = token,
    hosts = { [host] = true, ["localhost:" .. http:port()] = true },
    polls = {},
    gone_at = -math.huge,
    listed = -math.huge,
  }, Site))
end
