-- The JavaScript that scenarios take. Except under "differs", each result is the one that JavaScript gives.
local fsm = require "stackfsm"
local t = require "harness"

-- Plays the lines, and gives `f.out`.
local function play(lines)
  local m = fsm.chart "story" {
    budget = 50000,
    fsm.state "play" { scenario = "a.ks", read = function() return lines end },
  }:new()
  m:update(0)
  return m.vars["f.out"]
end

local function script(code) return play("[iscript]\n" .. code .. "\n[endscript]") end

local function values(title, cases)
  t.test(title, function()
    for expression, expected in pairs(cases) do t.eq(script("f.out = " .. expression), expected, expression) end
  end)
end

local function scripts(title, cases)
  t.test(title, function()
    for code, expected in pairs(cases) do t.eq(script(code), expected, code) end
  end)
end

values("operators convert as JavaScript's do", {
  ["'1' == 1"] = true, ["'1' === 1"] = false, ["1 !== 1"] = false, ["true == 1"] = true, ["null == undefined"] = true,
  ["'10' < 9"] = false, ["'10' < '9'"] = true, ["'b' >= 'a'"] = true, ["'a' <= 1"] = false, ["[] != 1"] = true,
  ["'a' + 1 + 2"] = "a12", ["1 + 2 + 'a'"] = "3a", ["true + 1"] = 2, ["'6' / '2'"] = 3, ["'' + [1, [2, true]]"] =
  "1,2,true",
  ["0 || '' || 'x'"] = "x", ["2 && 0"] = 0, ["!''"] = true, ["!NaN"] = true, ["!![]"] = true, ["true && 0 || 5"] = 5,
  ["0 ? 1 : '' ? 2 : 'c'"] = "c", ["1 > 0 ? 1 : 2"] = 1, ["2 ** 3 ** 2"] = 512, ["-5.7 | 0"] = -5, ["6 & 3"] = 2,
  ["+'3' + 1"] = 4, ["[typeof 1, typeof '', typeof {}, typeof f.unset]"] =
  { "number", "string", "object", "undefined" },
  [ [["\u3042\uD83D\uDE00\/"]] ] = "あ😀/", ["1 /* one */ +　2 // three"] = 3,
})

values("functions", {
  ["[parseInt(' -12px'), parseInt('0x1f'), parseInt('11', 2), parseInt(7.9)]"] = { -12, 31, 3, 7 },
  ["[parseFloat('1.5e2x'), Number(''), Number('4')]"] = { 150, 0, 4 }, ["String(0.5) + (1).toString()"] = "0.51",
  ["[isNaN('x'), isNaN(parseInt('x')), isNaN(parseFloat('.')), Boolean(2)]"] = { true, true, true, true },
  ["[Math.round(-2.5), Math.trunc(-2.5), Math.floor(2.7), Math.max(1, '4'), Math.pow(2, 3)]"] = { -2, -2, 2, 4, 8 },
  ["Math.PI"] = math.pi, ["'' + Number('x')"] = "NaN",
})

values("text is counted in characters", {
  ["['好感度a'.length, '好感度'[1], '好感度'.charAt(2), '好感度a'.indexOf('a')]"] = { 4, "感", "度", 3 },
  ["['abcd'.slice(-3, 3), 'abcd'.substring(3, 1), 'abcd'.substr(1, 2), 'ab'.charAt(5)]"] = { "bc", "bc", "bc", "" },
  ["'a,b,'.split(',')"] = { "a", "b", "" }, ["'あb'.split('')"] = { "あ", "b" }, ["'a b'.split()"] = { "a b" },
  ["'　 x '.trim().concat(1).replace('x', 'yy').replace('q', '')"] = "yy1", ["'abc'.includes('d')"] = false,
})

scripts("lists and objects", {
  ["f.out = [1]; f.out.push(2, 3); f.out.unshift(f.out.pop()); f.out[3] = f.out.length"] = { 3, 1, 2, 3 },
  ["var a = [1, 2, 3, 4], gone = a.splice(1, 2, 'x'); f.out = [a.shift(), a.join('-'), gone]"] = { 1, "x-4", { 2, 3 } },
  ["f.out = [[5, 6].indexOf(6), [5].includes(7), [1, 2].slice(1).concat([3], 4)]"] = { 1, false, { 2, 3, 4 } },
  ["f.out = { a: { n: 1 }, 'b c': 2, }; f.out.a.n += 2; f['out'].a.n++"] = { a = { n = 4 }, ["b c"] = 2 },
  ["var a = []; a['2'] = 'x'; f.out = [a.length, a[2]]"] = { 3, "x" },
})

scripts("statements", {
  ["f.a = 3; f.b = f.a--; --f.a; f.out = [f.a, f.b, ++f.b, f.a++ + f.a]"] = { 1, 3, 4, 3 },
  ["f.a = f.b = '5', f.a++, f.b += 1; f.out = [f.a, f.b]"] = { 6, "51" },
  ["f.a = 1\nf.out = f.a\n++f.out"] = 2,
  ["if (0) f.out = 1; else if ('') { f.out = 2 } else if (3) f.out = 3; else f.out = 4"] = 3,
  ["f.out = 0; for (var i = 0; i < 9; i++) { if (i == 1) continue; if (i == 4) break; f.out += i }"] = 5,
  ["f.out = ''; for (i = 0; ; ) { while (i < 2) f.out += i++; break }"] = "01",
  ["switch (2) { case 1: f.out += 'a'; case 2: f.out += 'b'; case 3: f.out += 'c'; break; default: f.out = 0 }"] = "bc",
  ["switch ('1') { case 1: f.out = 'a'; break; default: f.out = 'd' }"] = "d",
  ["let x = 1; { let x = 2; var y = x } const z = x; f.out = [y, z]"] = { 2, 1 },
})

scripts("where it differs from JavaScript", {
  ["f.out = [-7 % 3, 2 ^ 3]"] = { 2, 8 },
  ["f.out = [f.unset + 1, f.unset + 'a', f.unset == 0, f.unset.a.b === undefined]"] = { 1, "a", true, true },
  ["f.out = [1]; var copy = f.out; copy.push(2)"] = { 1 },
  ["f.out.made.deep = 1"] = { made = { deep = 1 } },
})

t.test("in a tag, Lua's `//`, `--` comments, `..` and words go on working", function()
  t.eq(play '[eval exp="f.out = 7 // 2 -- rounded down"]', 3)
  t.eq(play '[eval exp="f.out = 3"][eval exp="--f.out"][eval exp="f.out --"]', 1)
  t.eq(play [=[[eval exp="if not false then f.out = (true and 0 or 5) .. 'x' end"]]=], "0x")
end)

t.test("a macro's attribute is the number that it spells, and can be set", function()
  t.eq(play [=[[macro name=m][eval exp="mp.all = mp; mp.k = 2"]
    [eval exp="f.out = [mp.n == 1, mp.n + mp.k, 'x' + mp.n, mp.all.n]"][endmacro][m n=1]]=], { true, 3, "x1", "1" })
end)

t.test("failures name the cause", function()
  for code, reason in pairs {
    ["f.a = 'x'; f.out = f.a * 2"] = "expected a number, got text", ["f.out = 5; f.out.x = 1"] = "list or object",
    ["f.out = 5; f.out.push(1)"] = "expected a list", ["while (true) f.out++"] = "budget",
    ["f.out = ','; for (i = 0; i < 14; i++) f.out += f.out; f.out = f.out.split(',')"] = "10000 items",
    ["f.out = 'ab'; while (true) f.out += f.out"] = "limit", ["f.out = 'a'.shout()"] = "shout",
  } do
    t.raises(function() script(code) end, reason == "budget" and "'play'" or "a.ks:", reason)
  end
end)

t.test("a chart's own strings take none of it", function()
  for _,
    code in ipairs { "n++", "n = n > 0 ? 1 : 2", "n = null", "n = Math.floor(n)", "if (n > 0) { n = 1 }", "n = [1]" } do
    t.ok(not pcall(fsm.chart "c", { vars = { n = 0 }, fsm.state "a" { enter = code } }), code)
  end
end)

t.done()
