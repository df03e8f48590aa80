-- Finds the line of Lua that is making a request, for an observer that has been told of it.

-- Between the observer and the method there are only the binding's own functions, which have no names.
local MOST_LEVELS = 12

---@param verb string "go", "push", "pop" or "reset".
---@return { file: string, line: integer }? # Nil if the request is a string's, or one that has waited in the queue.
return function(verb)
  for level = 2, MOST_LEVELS do
    local called = debug.getinfo(level, "nS")
    if not called then return nil end
    if called.what == "C" and called.name then
      local caller = debug.getinfo(level + 1, "Sl")
      local is_request = called.name == verb or called.name == "call" and verb == "push"
      if not (is_request and caller and caller.currentline > 0) then return nil end
      return { file = caller.source:match("^[@=](.*)") or caller.short_src, line = caller.currentline }
    end
  end
end
