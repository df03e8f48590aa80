-- The file by which games find `stackfsm debug`: its port and its key, which only this user can read.
-- src/socket/system/socket.c reads the same file for C.
local source = require "stackfsm.source"

local address = {}

---@return string
function address.path()
  return os.getenv("STACKFSM_DEBUG") or (os.getenv("USERPROFILE") or os.getenv("HOME") or ".") .. "/.stackfsm-debug"
end

---@param port integer
---@param key string
---@return string
function address.text(port, key) return ("stackfsm %d %s\n"):format(port, key) end

---@return integer? port Nil if there is no such file, or it is something else.
---@return string? key
function address.read()
  local port, key = (source.read(address.path()) or ""):match("^stackfsm (%d+) (" .. ("%x"):rep(64) .. ")%s*$")
  return tonumber(port), key
end

return address
