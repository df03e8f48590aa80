-- `stackfsm debug` over real sockets: whom it admits, and the file by which games find it.
local http = require "socket.http"
local json = require "dkjson"
local ltn12 = require "ltn12"
local process = require "process"
local shell = require "shell"
local socket = require "socket"
local t = require "harness"

local folder = shell.scratch("server")
local command, address = process.debugger(folder)
local origin = address:match("^http://[^/]*")

local function request(url, headers, body)
  local pieces = {}
  headers["content-length"] = body and #body
  local _, status = http.request {
    url = url, method = body and "POST" or "GET", headers = headers, proxy = false,
    source = body and ltn12.source.string(body), sink = ltn12.sink.table(pieces),
  }
  return status, table.concat(pieces)
end

local function post(path, fields)
  local status, body = request(address .. path, { origin = origin }, json.encode(fields))
  t.eq(status, 200, body)
  return json.decode(body)
end

t.test("a request needs the token, our Host and our Origin", function()
  local port = origin:match("%d+$")
  t.contains(select(2, request(address, {})), "<!DOCTYPE html>")
  t.eq(request(address, { host = "localhost:" .. port }), 200)
  t.eq(request(origin .. "/", {}), 403)
  t.eq(request(origin .. "/" .. ("0"):rep(32) .. "/", {}), 403)
  t.eq(request(address, { host = "example.test:" .. port }), 403)
  t.eq(request(address .. "act", { origin = "http://example.test" }, "{}"), 403)
  t.eq(request(address .. "act", {}, "{}"), 403)
  t.eq(request(address .. "page.lua", {}), 404)
  t.eq(request(address .. "act", { origin = origin }, "nonsense"), 400)
  t.eq(post("act", { verb = "pause" }).problem, "no game is connected")
end)

t.test("the address file is private, and a connection without its key is closed", function()
  t.eq(shell.run("stat -c %a " .. shell.quote(folder .. "/address")), "600\n")
  local port = tonumber(shell.read(folder .. "/address"):match("%d+"))
  for _, bytes in ipairs { '{"hello":"' .. ("0"):rep(32) .. '","name":"x"}\n', "GET / HTTP/1.0\n", ("x"):rep(5000) } do
    local tcp = assert(socket.connect("127.0.0.1", port))
    tcp:send(bytes)
    t.eq({ tcp:receive(1) }, { nil, "closed", "" })
    tcp:close()
  end
  t.eq(post("poll", {}).status, "waiting")
end)

t.test("a Lua game is found, paused and saved, and goes on when the command ends", function()
  shell.write(folder .. "/game.lua", ([[
    local debugger = require("stackfsm.debugger").start { name = "test" }
    local m, was_paused = assert(require("stackfsm").load(%q)):new(), false
    while true do
      require("socket").sleep(0.01)
      if not debugger:update(0.01) then was_paused = true elseif was_paused then break else m:update(0.01) end
    end
    print("went on with", m.vars.hp)]]):format(t.root .. "/scripts/guard.lua"))
  local game = process.start(folder, shell.stackfsm:match("^'.-'") .. " game.lua")
  process.wait_for("a scene", function() return post("poll", {}).scene end)
  post("act", { verb = "send", line = "hit { damage = 30 }" })
  post("act", { verb = "pause" })
  process.wait_for("the pause", function() return post("poll", {}).status == "paused" end)
  t.contains(select(2, request(address .. "trace.html", {})), "event hit { damage = 30 }", "connect-src 'none'")
  t.contains(command:stop("INT"), "Ctrl-C")
  t.contains(game:stop(), "went on with\t70")
  t.eq(io.open(folder .. "/address"), nil)
end)

t.test("a paused game goes on when the page has left", function()
  command, address = process.debugger(folder)
  origin = address:match("^http://[^/]*")
  local game = process.start(folder, shell.stackfsm:match("^'.-'") .. " game.lua")
  process.wait_for("a scene", function() return post("poll", {}).scene end)
  post("act", { verb = "pause" })
  process.wait_for("the pause", function() return post("poll", {}).status == "paused" end)
  t.eq(request(address .. "leave", { origin = origin }, ""), 200)
  t.contains(game:stop(), "went on with")
  command:stop("INT")
end)

t.test("a port in use, a wrong one, and a file that is something else are refused", function()
  local function refusal(arguments)
    return shell.run(("cd %s && STACKFSM_DEBUG=notes.txt %s debug --no-open %s"):format(shell.quote(folder),
      shell.stackfsm, arguments))
  end
  shell.write(folder .. "/notes.txt", "mine")
  local taken = assert(socket.bind("127.0.0.1", 0))
  t.contains(refusal("--port " .. select(2, taken:getsockname())), "is it in use?")
  taken:close()
  t.contains(refusal("--port 70000"), "up to 65535")
  t.contains(refusal(""), "notes.txt: this is not the debugger's file")
  t.contains(refusal("missing.lua"), "missing.lua")
  t.eq(shell.read(folder .. "/notes.txt"), "mine")
end)

t.done()
