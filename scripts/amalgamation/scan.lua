-- Splits C into tokens, and finds the names that it declares outside functions. It does not expand macros.
local scan = {}

---@class amalgamation.Token
---@field text string
---@field gap string The spaces and comments before it.
---@field directive? string "define", "include" and so on, for every token of such a line.
---@field starts_directive? boolean
---@field is_name? boolean
---@field is_member? boolean Of a struct, so it clashes with nothing.
---@field is_parameter? boolean Of a macro.

local function end_of_gap(text, at)
  while true do
    local after = text:match("^%s+()", at) or text:match("^\\\n()", at) or text:match("^/%*.-%*/()", at)
      or text:match("^//[^\n]*()", at)
    if not after then return at end
    at = after
  end
end

local function end_of_token(text, at)
  local quote = text:match("^[\"']", at)
  if not quote then
    return text:match("^%d[%w_.]*()", at) or text:match("^[%w_]+()", at) or text:match("^%->()", at)
      or text:match("^##()", at) or text:match("^%.%.%.()", at) or at + 1
  end
  repeat at = at + (text:sub(at, at) == "\\" and 2 or 1) until at >= #text or text:sub(at, at) == quote
  return at + 1
end

local function starts_line(gap) return gap:gsub("/%*.-%*/", ""):gsub("\\\n", ""):find("\n") ~= nil end

---The last token is empty, and has the gap at the end.
---@param text string
---@return amalgamation.Token[]
function scan.tokens(text)
  local tokens, at, directive = {}, 1, nil
  repeat
    local start = end_of_gap(text, at)
    local after = end_of_token(text, start)
    local token = { gap = text:sub(at, start - 1), text = text:sub(start, after - 1) }
    if at == 1 or starts_line(token.gap) then
      directive = text:match("^#%s*(%a+)", start)
      token.starts_directive = directive ~= nil
    end
    local previous = tokens[#tokens] and tokens[#tokens].text
    token.directive, token.is_member = directive, previous == "." or previous == "->"
    token.is_name = directive ~= "include" and token.text:find("^[%a_]") ~= nil
    tokens[#tokens + 1], at = token, after
  until token.text == ""
  return tokens
end

local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  return set
end

local KEYWORDS = set_of [[void char short int long float double signed unsigned bool const volatile
  __attribute__ _Alignas]]
local ENDS_DECLARATOR = set_of "( [ = , ; :"
local TAGGED = set_of "struct union enum"
local CLOSES = set_of ") ] }"
-- It gains each macro that stands for `static`.
local makes_internal = set_of "static typedef"

-- `at` is the macro's name.
local function read_macro(tokens, at, found)
  local parameters = {}
  found.macros[tokens[at].text] = true
  if tokens[at + 1].directive and tokens[at + 1].text == "static" then makes_internal[tokens[at].text] = true end
  at = at + 1
  if tokens[at].text == "(" and tokens[at].gap == "" then
    repeat
      at = at + 1
      parameters[tokens[at].text], tokens[at].is_parameter = true, true
    until tokens[at].text == ")"
  end
  while tokens[at].directive and not tokens[at].starts_directive and tokens[at + 1] do
    local token = tokens[at]
    token.is_parameter = parameters[token.text]
    if token.is_name and not token.is_parameter and not token.is_member then
      found.used_by_macros[token.text] = true
      if tokens[at + 1].text == "##" then found.pasted[token.text] = true end
    end
    at = at + 1
  end
end

-- What the bracket at `at` opens: "struct", "enum", or the bracket itself.
local function opened_by(code, at)
  if code[at].text ~= "{" then return code[at].text end
  local word = TAGGED[code[at - 1].text] and code[at - 1].text or code[at - 2].text
  return word == "enum" and "enum" or TAGGED[word] and "struct" or "{"
end

local function read_declarations(code, found)
  local open, has_body, is_internal, in_initializer = {}, {}, false, false
  for at = 3, #code - 1 do
    local token, before, after = code[at], code[at - 1].text, code[at + 1].text
    local text, inside, in_function = token.text, open[#open], open[1] == "{"
    -- As in `void (*name)(void)`.
    local is_pointer = inside == "(" and before == "*" and code[at - 2].text == "(" and after == ")"
    local declares = is_pointer or ENDS_DECLARATOR[after] and not (after == "(" and text:find("^[%u_%d]+$"))
    if is_pointer then inside = open[#open - 1] end

    if text == "(" or text == "[" or text == "{" then
      open[#open + 1] = opened_by(code, at)
    elseif CLOSES[text] then
      open[#open] = nil
      if #open == 0 and in_function and not in_initializer then is_internal = false end
    elseif #open == 0 and makes_internal[text] then
      is_internal = true
    elseif #open == 0 and (text == "=" or text == "," or text == ";") then
      in_initializer, is_internal = text == "=", is_internal and text ~= ";"
    elseif token.is_name and not KEYWORDS[text] then
      if TAGGED[before] and after ~= "{" then
        found.tags[text] = not has_body[text] or nil
      elseif inside == "struct" and declares then
        token.is_member = true
      elseif not in_function and (TAGGED[before] or inside == "enum" and (before == "{" or before == ",")) then
        found.internal[text], found.tags[text], has_body[text] = true, nil, true
      elseif not inside and declares and not in_initializer then
        found[is_internal and "internal" or "external"][text] = true
      end
    end
  end
end

---@class amalgamation.Names Each field is a set.
---@field internal table<string, true> Statics, types and enum constants.
---@field external table<string, true> What the linker sees.
---@field tags table<string, true> Structs, unions and enums that are defined elsewhere.
---@field macros table<string, true> Those that are defined or undefined.
---@field used_by_macros table<string, true> Names in the bodies of macros.
---@field pasted table<string, true> Names before a `##`.
---@field mentioned table<string, true>

---Also marks the tokens that are members or parameters.
---@param tokens amalgamation.Token[]
---@return amalgamation.Names
function scan.names(tokens)
  local found = {
    internal = {}, external = {}, tags = {}, macros = {}, used_by_macros = {}, pasted = {}, mentioned = {},
  }
  local code = { { text = ";" }, { text = ";" } }
  for at, token in ipairs(tokens) do
    if token.is_name then found.mentioned[token.text] = true end
    if not token.directive then code[#code + 1] = token end
    if token.starts_directive and (token.directive == "define" or token.directive == "undef") then
      read_macro(tokens, at + 2, found)
    end
  end
  read_declarations(code, found)
  return found
end

return scan
