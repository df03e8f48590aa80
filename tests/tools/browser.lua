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
  error(("never true: %s\nThe page has: %s"):format(expression, self:value("document.body.innerText.slice(0, 1000)")))
end

function Browser:wait_for_text(selector, text)
  local test = "document.querySelector(%s)?.textContent.includes(%s)"
  self:wait_for(test:format(json.encode(selector), json.encode(text)))
end

function Browser:texts(selector)
  return self:value(("[...document.querySelectorAll(%q)].map((e) => e.textContent.trim())"):format(selector))
end

-- Opens a file's path, or an address.
function Browser:open(path)
  self:value("window.isOld = true")
  self:ask("Page.navigate", { url = "about:blank" })
  self:wait_for("!window.isOld")
  self.errors, self.requests = {}, {}
  self:ask("Page.navigate", { url = path:find("^/") and "file://" .. path or path })
  self:wait_for("location.protocol !== 'about:' && document.readyState === 'complete'")
  self:settle()
end

-- Waits until the page has been laid out and drawn again.
function Browser:settle()
  self:value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
end

-- Anything narrower than 900 pixels is a phone. `scheme` is "light" or "dark".
function Browser:resize(width, height, scheme)
  self:ask("Emulation.setDeviceMetricsOverride",
    { width = width, height = height, deviceScaleFactor = 1, mobile = width < 900 })
  self:ask("Emulation.setTouchEmulationEnabled", { enabled = width < 900 })
  self:ask("Emulation.setEmulatedMedia",
    { features = { { name = "prefers-color-scheme", value = scheme or "light" } } })
  self:settle()
end

-- Leaves NAME.png in the folder, for a look.
function Browser:screenshot(name)
  self:settle()
  local path = shell.write(self.folder .. "/picture.txt", self:ask("Page.captureScreenshot").data)
  shell.run(("base64 -d %s >%s"):format(shell.quote(path), shell.quote(self.folder .. "/" .. name .. ".png")))
end

local TYPED = { Enter = "\r", [" "] = " " }

function Browser:press(key, with_shift)
  for _, type in ipairs { "keyDown", "keyUp" } do
    self:ask("Input.dispatchKeyEvent", {
      type = type, key = key, modifiers = with_shift and 8 or 0, text = type == "keyDown" and TYPED[key] or nil,
      windowsVirtualKeyCode = TYPED[key] and TYPED[key]:byte(),
    })
  end
end

-- Replaces the text in a box, and leaves the focus there.
function Browser:type(selector, text)
  self:value(("{ const box = document.querySelector(%s); box.focus(); box.select(); }"):format(json.encode(selector)))
  self:ask("Input.insertText", { text = text })
end

function Browser:box(selector)
  return self:value(("document.querySelector(%s).getBoundingClientRect().toJSON()"):format(json.encode(selector)))
end

-- Puts a finger on the middle of the element, moves it by some pixels, and lifts it.
function Browser:swipe(selector, across, down)
  local box = self:box(selector)
  for step = 0, (across ~= 0 or down ~= 0) and 4 or 0 do
    local point = { x = box.left + box.width / 2 + across * step / 4, y = box.top + box.height / 2 + down * step / 4 }
    self:ask("Input.dispatchTouchEvent", { type = step == 0 and "touchStart" or "touchMove", touchPoints = { point } })
  end
  self:ask("Input.dispatchTouchEvent", { type = "touchEnd", touchPoints = {} })
  self:settle()
end

-- `across` is from 0 to 1, along the top of the element.
function Browser:mouse(type, selector, across, turn)
  local box = self:box(selector)
  self:ask("Input.dispatchMouseEvent", {
    type = type, x = box.left + across * box.width, y = box.top + math.min(8, box.height / 2),
    deltaX = 0, deltaY = turn or 0,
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
  local self = setmetatable({ id = 0, folder = folder, errors = {}, requests = {} }, Browser)
  self.process = io.popen(("cd %s && chromium %s --user-data-dir=profile 3<commands 4>replies >chromium.log 2>&1")
    :format(shell.quote(folder), flags))
  self.commands = assert(io.open(folder .. "/commands", "wb"))
  self.replies = assert(io.open(folder .. "/replies", "rb"))
  local target = self:ask("Target.createTarget", { url = "about:blank" })
  self.session = self:ask("Target.attachToTarget", { targetId = target.targetId, flatten = true }).sessionId
  for _, domain in ipairs { "Runtime", "Network", "Log" } do self:ask(domain .. ".enable") end
  self:ask("Emulation.setFocusEmulationEnabled", { enabled = true })
  self:resize(1280, 720)
  return self
end
