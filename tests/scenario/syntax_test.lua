local scenarios = require "scenarios"
local t = require "harness"

local function plays(source, ...) t.eq((scenarios.play(source)), { ... }) end

local function refused(source, line, ...)
  local findings = scenarios.findings(source)
  t.eq(#findings, 1, table.concat(findings, "\n"))
  t.contains(findings[1], "main.ks:" .. line .. ":", ...)
  t.raises(function() scenarios.chart(source) end, findings[1])
end

t.test("lines are trimmed, and a line end emits nothing", function()
  plays("  one \t\n\n\227\128\128two\227\128\128\n_  three\n_\n", "one", "two", "  three")
  plays("")
end)

t.test("comments", function()
  plays("; gone\n  ;gone\na ; kept\n/*\n[broken\n*label\n */ \nb /* kept */", "a ; kept", "b /* kept */")
  refused("a\n/*\nb", 2, "no closing '*/'")
  refused("/* a\n*/", 2, "closes no comment")
end)

t.test("speakers last until they are changed", function()
  plays("#Akane\na\nb\n#Yamato:angry\nc\n#\nd", "Akane: a", "Akane: b", "Yamato: c", "d")
  plays("[eval exp=\"f.me = 'Io'\"]\n#&f.me\nhi", "Io: hi")
end)

t.test("tags in brackets and on lines of their own", function()
  plays("a[l] b[ p ]\n@bg storage=x.png time=500\n@quake", "a", "[l]", " b", "[p]", "[bg storage=x.png time=500]",
    "[quake]")
  plays("mail@example a]b", "mail@example a]b")
end)

t.test("a backslash escapes a character in text", function()
  plays("\\[a] \\\\ \\あ\n\\*b\n\\#c\n\\;d\n\\@e\nf\\[", "[a] \\ あ", "*b", "#c", ";d", "@e", "f[")
end)

t.test("attributes may be bare or quoted, with any spaces", function()
  plays([==[[t a=1 b = "x ] y" c='"' d=`'"`  e="" f ]]==], [==[[t a=1 b=x ] y c=" d='" e= f=true]]==])
  plays([==[[t a="\"q\"" b="c:\d" c=x[1] a2="1"b2="2"]]==], [==[[t a2=1 a="q" b2=2 b=c:\d c=x[1]]]==])
  plays("[t\227\128\128名前=茜\ta=1 a=2]", "[t a=2 名前=茜]")
end)

t.test("&expression gives a value, but an entity is text", function()
  plays("[t a=&1+2 b=\"&1 < 2\" c=&nil d=\"&nbsp;x\" e=&#160; f=& g=%50]",
    "[t a=&3 b=&true d=&nbsp;x e=&#160; f=& g=%50]")
end)

t.test("the body of an iscript or html block is not read as text or tags", function()
  plays("[iscript]\n  alert(a[0]);\r\n; [x\n[endscript]b", "[iscript body=  alert(a[0]);\n; [x\n]", "b")
  plays("@iscript k=v\nx\n@endscript\n[iscript]y[ endscript ]", "[iscript body=x\n k=v]", "[iscript body=y]")
  plays("[html top=1]\n<b>[1]</b>\n[endhtml]  \na[html]b", "[html body=<b>[1]</b>\n top=1]", "a", "[html]", "b")
  refused("\n[iscript]\nx", 2, "no [endscript]")
  refused("[endscript]", 1, "no [iscript]")
end)

t.test("every way of saving a file gives the same story and the same line numbers", function()
  local source = "*a|T\n#茜\nこんにちは[p]\n\n@bg x=1\n[jump target=a cond=false]\n"
  for _, ending in ipairs { "\n", "\r\n", "\r" } do
    for _, mark in ipairs { "", "\239\187\191" } do
      local saved = mark .. source:gsub("\n", ending)
      plays(saved, "茜: こんにちは", "[p]", "[bg x=1]")
      refused(saved .. "[oops", 7)
    end
  end
end)

t.test("other encodings are refused with the line and how to convert", function()
  refused("ok\n\130\177\130\241[p]\n\130\177", 2, "not UTF-8", "iconv -f CP932")
  refused("caf\233", 1, "CP1252")
  refused("\255\254a\0\n\0", 1, "iconv -f UTF-16")
  refused("a\0b\0", 1, "NUL byte", "UTF-16")
  refused("\237\160\128", 1, "not UTF-8")
end)

t.test("broken tags are named with their line", function()
  refused("a\n[bg storage=x\n]", 2, "[bg is not closed")
  refused("[l[p]", 1, "[l is not closed")
  refused("[bg storage=\"x]", 1, "quote", "'storage'")
  refused("[bg storage=“x y”]", 1, "curly quote")
  refused("[]", 1, "no name")
  refused("[a =1]", 1, "'='")
  refused("@a [p]", 1, "whole line")
  refused("[a *]", 1, "no macro")
  refused("*\n", 1, "no name")
  refused("*|title", 1, "no name")
end)

t.test("broken structure is named with its line", function()
  refused("a\n[if exp=true]\nb", 2, "no [endif]")
  refused("[endif]", 1, "no [if]")
  refused("[else]", 1, "no [if]")
  refused("[if exp=true][else]\n[elsif exp=true][endif]", 2, "follows an [else]")
  refused("[if][endif]", 1, "needs an expression")
  refused("[if exp=true][endif cond=true]", 1, "cannot have 'cond'")
  refused("\n[macro name=m]", 2, "no [endmacro]")
  refused("[endmacro]", 1, "no [macro]")
  refused("[macro][endmacro]", 1, "needs a name")
  refused("[macro name=jump][endmacro]", 1, "built in")
  refused("[macro name=a]\n[macro name=b][endmacro][a]", 2, "cannot hold another")
  refused("[macro name=a]\n[if exp=true][endmacro][a]", 2, "no [endif]")
  refused("[ignore exp=true]", 1, "no [endignore]")
  refused("[macro name=a][b][endmacro]\n[macro name=b][a][endmacro][a]", 2, "[a] calls itself")
  refused("*a\n[glink target=a exp=\"f.x = 1\"]", 2, "'exp' needs the novel's own state")
end)

t.test("as in KAG, [[ is a bracket, case does not matter, and a lone attribute is true", function()
  plays("Press [[Enter] now", "Press [Enter] now")
  plays("[IF EXP=true]a[Else]b[ENDIF][JUMP Target=x]c\n*x\n[Shake fadeTime=1 COND=true]", "a", "[Shake fadeTime=1]")
  plays("[macro name=Say]<[emb exp=mp.loud]>[endmacro][say loud]", "<", "true", ">")
  plays("[macro name=Bg][bg a=1][endmacro][macro name=Jump]mine[endmacro][Bg][Jump]", "[bg a=1]", "mine")
  plays([==[[eval exp="f.to = 'x'"][t a=&"f.to + ' y'"]]==], "[t a=x y]")
end)

t.test("as in KAG, a label may repeat or leave out its name", function()
  local source = "*a|One\n1\n*|\n2\n*a\n3[jump target=a cond='visits(\"a\") < 2']"
  plays(source, "1", "2", "3", "1", "2", "3")
  local names = {}
  for index, label in ipairs(scenarios.describe(source).labels) do names[index] = label.name end
  t.eq(names, { "", "a", "a:2", "a:3" })
  t.eq(scenarios.findings(source, "warning"),
    { "main.ks:5: the label '*a' is already on line 1, and that is where jumps go" })
end)

t.test("all errors are reported, in the order of the file", function()
  local source = "[if exp='1 +'][endif]\n[jump target=*nowhere]\n[oops\n[jump storage=gone.ks]"
  local findings = scenarios.findings(source)
  t.eq(#findings, 4)
  for line, finding in ipairs(findings) do t.contains(finding, "main.ks:" .. line .. ":") end
  t.raises(function() scenarios.chart(source) end, table.concat(findings, "\n"))
  t.raises(function() scenarios.chart(("[oops\n"):rep(50)) end, "main.ks:1:", " more)")
  t.eq(#scenarios.findings(("[oops\n"):rep(5000)), 200)
end)

t.test("a lenient scenario goes on past what TyranoScript forgives, and fails where it cannot", function()
  local function lenient(source)
    local m = scenarios.chart(source, nil, true):new()
    local _, problem = pcall(m.update, m)
    return table.concat(m.context, " "), (problem or ""):match("main.ks:.*")
  end
  t.eq({ lenient('[bg a="x]\n[t b=1\n[eval exp="f.a ="][if exp="1 +"]no[endif]end') }, { "[bg a=x] [t b=1] end" })
  t.contains(select(2, lenient("a\n[if exp=gold][endif]")), "main.ks:2: no variable 'gold'")
  t.contains(select(2, lenient("a\n\130")), "main.ks:2: this line is not UTF-8")
  t.eq(#scenarios.findings(("[oops\n"):rep(1999)), 200)
  t.eq(#lenient(("[oops\n"):rep(1999)), 1999 * #"[oops] " - 1)
  local m = scenarios.chart(("[oops\n"):rep(2000), nil, true):new()
  t.raises(function() m:update() end, "too many errors")
end)

t.done()
