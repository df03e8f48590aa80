-- Drives headless Chromium over its debugging pipe, with real key presses and mouse moves.
local json = require "dkjson"
local shell = require "shell"

local Browser = {}
Browser.__index = Browser

local FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
  .. "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1400,900"

function Browser:receive()
  local bytes = {}
  repeat
    bytes[#bytes + 1] = assert(self.replies:read(1), "Chromium has quit; see chromium.log")
  until bytes[#bytes] == "\0"
  return json.decode(table.concat(bytes, "", 1, #bytes - 1))
end

-- Errors and requests of the page are kept in `errors` and `requests`.
function Browser:ask(method, params)
  self.id = self.id + 1
  self.commands:write(json.encode { id = self.id, method = method, params = params, sessionId = self.session }, "\0")
  self.commands:flush()
  while true do
    local message = self:receive()
    if message.id == self.id then return assert(message.result, json.encode(message.error)) end
    if message.method == "Network.requestWillBeSent" then table.insert(self.requests, message.params.request.url) end
    if message.method == "Runtime.exceptionThrown" or message.method == "Log.entryAdded" then
      table.insert(self.errors, json.encode(message.params))
    end
  end
end

function Browser:value(expression)
  local reply = self:ask("Runtime.evaluate", { expression = expression, returnByValue = true, awaitPromise = true })
  assert(not reply.exceptionDetails, json.encode(reply))
  return reply.result.value
end

function Browser:wait_for(expression)
  for _ = 1, 600 do
    if self:value(expression) then return end
    shell.run("sleep 0.1")
  end
  error("never true: " .. expression)
end

function Browser:texts(selector)
  return self:value(("[...document.querySelectorAll(%q)].map((e) => e.textContent.trim())"):format(selector))
end

function Browser:open(path)
  self.errors, self.requests = {}, {}
  self:ask("Page.navigate", { url = "file://" .. path })
  self:wait_for("location.protocol === 'file:' && document.readyState === 'complete'")
end

function Browser:press(key, with_shift)
  for _, type in ipairs { "keyDown", "keyUp" } do
    self:ask("Input.dispatchKeyEvent", { type = type, key = key, modifiers = with_shift and 8 or 0 })
  end
end

-- `across` is from 0 to 1, along the top of the element.
function Browser:mouse(type, selector, across, turn)
  local box = self:value(("document.querySelector(%s).getBoundingClientRect().toJSON()"):format(json.encode(selector)))
  self:ask("Input.dispatchMouseEvent", {
    type = type, x = box.left + across * box.width, y = box.top + 8, deltaX = 0, deltaY = turn or 0,
    button = turn and "none" or "left", clickCount = 1,
  })
end

function Browser:click(selector, across)
  self:mouse("mousePressed", selector, across or 0.5)
  self:mouse("mouseReleased", selector, across or 0.5)
end

-- Chromium quits when its pipe closes.
function Browser:close()
  self.commands:close()
  self.process:close()
end

return function(folder)
  -- It will not start as root with its sandbox on.
  local flags = FLAGS .. (shell.run("id -u") == "0\n" and " --no-sandbox" or "")
  shell.run("cd " .. shell.quote(folder) .. " && mkfifo commands replies")
  local self = setmetatable({ id = 0, errors = {}, requests = {} }, Browser)
  self.process = io.popen(("cd %s && chromium %s --user-data-dir=profile 3<commands 4>replies >chromium.log 2>&1")
    :format(shell.quote(folder), flags))
  self.commands = assert(io.open(folder .. "/commands", "wb"))
  self.replies = assert(io.open(folder .. "/replies", "rb"))
  local target = self:ask("Target.createTarget", { url = "about:blank" })
  self.session = self:ask("Target.attachToTarget", { targetId = target.targetId, flatten = true }).sessionId
  for _, domain in ipairs { "Runtime", "Network", "Log" } do self:ask(domain .. ".enable") end
  return self
end
