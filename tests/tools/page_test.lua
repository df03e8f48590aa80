-- The trace page, in a real browser.
local shell = require "shell"
local t = require "harness"

local folder = shell.scratch("page")
local stackfsm = shell.stackfsm_in(folder)
local browser = dofile(t.folder .. "/tools/browser.lua")(folder)

local function open(name, chart, options)
  local output, status = stackfsm(("run %s --html %s.html %s"):format(shell.quote(chart), name, options))
  t.eq(status, 0, output)
  browser:open(("%s/%s.html"):format(folder, name))
end

local function frame() return browser:value("Number(document.getElementById('frame').value)") end

local function ids(selector)
  return browser:value(("[...document.querySelectorAll('%s')].map((e) => e.querySelector('text').textContent).sort()")
    :format(selector))
end

shell.write(folder .. "/guard.txt", "0 dist = 30.5\n1 hit { damage = 30 }\n3 whistle\n3.1 whistle\n3.2 whistle\n")
open("guard", t.root .. "/scripts/guard.lua", "--input guard.txt --dt 0.1 --frames 99")

t.test("the keys move by frames and by changes, and the diagram and the stack follow", function()
  t.eq({ frame(), ids("#diagram .active"), browser:texts("#stack li") }, { 0, { "patrol" }, { "patrol" } })
  browser:press("ArrowDown")
  t.eq({ frame(), ids("#diagram .active"), ids("#diagram .fired") }, { 2, { "alert", "chase" }, { "when dist < 30" } })
  t.contains(browser:texts(".row.current .source")[1], "guard.lua:", '{ when = "dist < 30", to = "alert" }')
  browser:press("ArrowDown")
  t.eq({ frame(), ids("#diagram .active"), ids("#diagram .covered") }, { 10, { "stunned" }, { "alert", "chase" } })
  t.eq(browser:texts("#stack li"), { "stunned", "alert/chase" })
  t.contains(browser:texts(".lane.variable output")[3], "70")
  browser:press("ArrowLeft")
  t.eq({ frame(), browser:texts("#stack li") }, { 9, { "alert/chase" } })
  t.contains(browser:texts(".lane.variable output")[3], "100")
  browser:press("ArrowRight", true)
  t.eq(frame(), 19)
  browser:press("End")
  browser:press("ArrowRight")
  t.eq({ frame(), browser:texts("#time") }, { 99, { "9.90 s" } })
end)

t.test("the mouse scrubs the timeline, and a row goes to its frame", function()
  browser:mouse("mousePressed", "#tracks", 0.255)
  t.eq(frame(), 25)
  browser:mouse("mouseMoved", "#tracks", 0.755)
  browser:mouse("mouseReleased", "#tracks", 0.755)
  t.eq(frame(), 75)
  browser:click(".row.unhandled")
  t.eq(frame(), 30)
end)

t.test("a click on a state goes to its next visit, and the current row is shown whole", function()
  browser:press("Home")
  browser:click("#diagram #s6 text")
  t.eq({ frame(), ids("#diagram .active") }, { 10, { "stunned" } })
  t.eq(browser:value([[(() => {
    const row = document.querySelector(".row.current"), source = row.querySelector(".source");
    const gap = row.nextSibling.getBoundingClientRect().top - row.getBoundingClientRect().bottom;
    return [source.scrollWidth <= source.clientWidth, source.offsetHeight > 18, gap];
  })()]]), { true, true, 0 })
end)

t.test("a click on a covered state goes on to where it resumes, and never backwards", function()
  browser:click("#diagram #s3 text")
  t.eq({ frame(), ids("#diagram .active") }, { 15, { "alert", "chase" } })
  browser:click(".lane.state")
  t.eq({ frame(), browser:texts("#hint") }, { 15, { "No later visit to patrol." } })
end)

t.test("the address follows the frame, and opens at it", function()
  browser:press("ArrowRight")
  browser:wait_for("location.hash === '#16'")
  browser:open(browser:value("location.href"))
  t.eq(frame(), 16)
end)

t.test("Up and Down stop at each repeat, or with Shift at each row; and a folded row opens", function()
  local stops = {}
  for _, key in ipairs { "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp" } do
    browser:press(key)
    stops[#stops + 1] = frame()
  end
  t.eq({ stops, browser:texts(".row.current .at") }, { { 30, 31, 32, 31 }, { "31" } })
  browser:click(".row.unhandled .count")
  t.eq({ frame(), browser:texts(".row.unhandled .at") }, { 31, { "30", "31", "32" } })
  browser:click(".row.unhandled .count")
  browser:press("ArrowDown", true)
  t.ok(frame() > 32, frame())
end)

t.test("the Frame box gives the keys back after Enter, and playing leaves what is typed", function()
  browser:type("#frame", "40")
  browser:press("Enter")
  browser:press("ArrowRight")
  t.eq(frame(), 41)
  browser:type("#frame", "7")
  browser:value("show(60)")
  t.eq(frame(), 7)
  browser:press("Enter")
  t.eq(browser:texts("#time"), { "0.70 s" })
end)

t.test("Space presses the focused button, and does not play", function()
  browser:value("document.getElementById('next').focus()")
  browser:press(" ")
  t.eq({ frame(), browser:texts("#play") }, { 10, { "Play" } })
  browser:value("document.activeElement.blur()")
end)

t.test("there is a dark theme, in the diagram too", function()
  local colours = [=[[getComputedStyle(document.body).backgroundColor,
    getComputedStyle(document.querySelector("#s1 text")).fill]]=]
  t.eq(browser:value(colours), { "rgb(255, 255, 255)", "rgb(15, 23, 42)" })
  browser:screenshot("light")
  browser:resize(1280, 720, "dark")
  t.eq(browser:value(colours), { "rgb(15, 20, 28)", "rgb(226, 232, 240)" })
  browser:screenshot("dark")
end)

t.test("on a phone, a tap seeks and scrolls nothing, and an upward swipe does not seek", function()
  browser:resize(390, 760, "dark")
  browser:screenshot("phone")
  local top = browser:box("#tracks").top
  browser:swipe("#lanes", 0, 0)
  t.ok(math.abs(frame() - 50) <= 1, frame())
  t.eq(browser:box("#tracks").top, top)
  browser:swipe("#lanes", 60, 0)
  local dragged = frame()
  t.ok(dragged > 70, dragged)
  browser:swipe("#lanes", 4, -80)
  t.eq(frame(), dragged)
  browser:resize(740, 360)
  browser:value("scrollTo(0, 0)")
  browser:screenshot("landscape")
  t.ok(browser:box("#log").height > 100)
  t.eq(browser:value("document.documentElement.scrollWidth"), 740)
end)

browser:resize(1280, 720)
browser:open(folder .. "/guard.html#30")

t.test("unhandled events show, folded", function()
  t.eq(browser:texts(".row.unhandled .cause"), { "unhandled event whistle" })
  t.eq(browser:texts(".row.unhandled .count"), { "3 times, to 32" })
end)

t.test("it plays to the end, with no error and no request but for itself", function()
  browser:press("End")
  browser:press("ArrowLeft")
  browser:press(" ")
  browser:wait_for("document.getElementById('frame').value === '99'")
  t.eq({ browser.errors, browser.requests }, { {}, { "file://" .. folder .. "/guard.html" } })
end)

local function is_in_view(selector)
  return browser:value(([[(() => {
    const panel = document.getElementById("diagram").getBoundingClientRect();
    return [...document.querySelectorAll(%q)].map((e) => e.getBoundingClientRect()).every((box) =>
      box.left >= panel.left && box.right <= panel.right && box.top >= panel.top && box.bottom <= panel.bottom);
  })()]]):format(selector))
end

t.test("a wide diagram starts large enough to read, and can be zoomed, dragged and fitted", function()
  open("boss", t.root .. "/scripts/boss.lua", "--frames 400")
  browser:press("End")
  browser:screenshot("boss")
  local before = browser:box("#diagram .node.active")
  t.ok(browser:box("#diagram .edge text").height >= 10)
  t.ok(is_in_view(".node.active") and not is_in_view(".node"))
  browser:mouse("mousePressed", "#diagram", 0.5)
  browser:mouse("mouseMoved", "#diagram", 0.4)
  browser:mouse("mouseReleased", "#diagram", 0.4)
  t.ok(browser:box("#diagram .node.active").left < before.left - 50)
  t.eq(frame(), 400)
  browser:click("#larger")
  t.ok(browser:box("#diagram .node.active").width > 1.3 * before.width)
  browser:click("#fit")
  t.ok(is_in_view(".node"))
end)

t.test("following keeps the active state of every region in view", function()
  open("character", t.root .. "/scripts/character.lua", "--frames 5")
  browser:click("#follow")
  t.ok(#ids("#diagram .node.active") > 1 and is_in_view(".node.active"))
end)

t.test("a story shows its labels, its own variables and its lines, from any folder", function()
  shell.write(folder .. "/reader.txt", "1 click\n2 click\n4 click\n6 click\n9 click\n14 click\n18 choose 1\n")
  open("story", t.root .. "/scripts/lighthouse/en.ks", "--input reader.txt --dt 0.25 --frames 73")
  browser:press("End")
  browser:screenshot("story")
  t.eq(ids("#diagram .node.active"), { "*ask" })
  local lanes = table.concat(browser:texts(".lane"), "\n")
  t.contains(lanes, "*ask", "f.oil")
  t.ok(not lanes:find("novel") and not lanes:find("page%.") and not lanes:find("@"), lanes)
  t.contains(table.concat(browser:texts(".row.current .source"), "\n"), "Two short, one long.")
  browser:press("ArrowUp")
  t.eq(ids("#diagram .fired"), { "Ask how to signal a ship" })
end)

t.test("m:go from Lua lights its arrow, and has its line", function()
  shell.write(folder .. "/goes.lua", [[local fsm = require "stackfsm"
    return fsm.chart "goes" { fsm.state "a" { update = function(_, m)
      m:go("b")
    end }, fsm.state "b" { exit = function(_, m) m:go("b") end } }]])
  open("goes", "goes.lua", "--frames 1")
  browser:press("End")
  t.eq({ ids("#diagram .fired"), browser:texts(".row.current .source") },
    { { "go() in update" }, { 'goes.lua:3 m:go("b")' } })
end)

t.test("a large number keeps its decimals", function()
  shell.write(folder .. "/far.lua", [[local fsm = require "stackfsm"
    return fsm.chart "far" { vars = { x = 1234568.25 }, fsm.state "a" {} }]])
  open("far", "far.lua", "--frames 1")
  t.eq(browser:texts(".lane output"), { "1234568.25" })
end)

t.test("names stay text", function()
  open("awkward", t.root .. "/tests/tools/awkward.lua", "--frames 60")
  t.eq(browser:value("[typeof window.injected, document.scripts.length]"), { "undefined", 2 })
  t.eq(browser:texts("h1"), { '</title></script><b id="injected">{{data}}' })
  local lanes = table.concat(browser:texts(".lane"), "\n")
  t.contains(lanes, 'say "hi" \\N \\', "</script><script>window.injected = 1</script>", "待機", "said</script><!--")
  t.contains(table.concat(browser:texts("#diagram text"), " "), 'say "hi" \\N \\', "a --> b", "<b>&amp;</b>")
  t.eq(browser.errors, {})
end)

t.test("100,000 frames make only a screenful of elements, and zoom down to single frames", function()
  open("long", t.root .. "/scripts/creeps.lua", "--frames 100000 --seed 7")
  browser:click("#tracks", 0.5)
  local middle = frame()
  t.ok(math.abs(middle - 50000) < 200, middle)
  t.ok(browser:value("document.querySelectorAll('*').length") < 400)
  t.eq(#browser:texts(".row.current") > 0, true)
  for _ = 1, 14 do browser:press("+") end
  browser:click("#tracks", 0.99)
  t.ok(frame() >= middle and frame() <= middle + 16, frame())
  browser:value("addEventListener('wheel', () => { window.wasWheeled = true; })")
  browser:mouse("mouseWheel", "#tracks", 0.99, 4000)
  browser:wait_for("window.wasWheeled")
  browser:click("#tracks", 0.01)
  t.ok(frame() < 2000, frame())
  t.eq(browser.errors, {})
end)

t.test("a list too tall for a browser still reaches each of its rows", function()
  shell.write(folder .. "/busy.lua", [[local fsm = require "stackfsm"
    return fsm.chart "busy" { fsm.state "a" { { to = "b" } }, fsm.state "b" { { always = true, to = "c" } },
      fsm.state "c" { { to = "a" } } }]])
  open("busy", "busy.lua", "--frames 100000")
  for _, key in ipairs { "End", "ArrowUp", "Home", "ArrowDown" } do
    browser:press(key)
    t.eq(browser:value([[(() => {
      const row = document.querySelector(".row.current"), box = document.getElementById("log").getBoundingClientRect();
      return [Number(row.firstChild.textContent), box.top <= row.getBoundingClientRect().top + 1,
        row.getBoundingClientRect().bottom <= box.bottom + 1];
    })()]]), { frame(), true, true }, key)
  end
  browser:value("document.getElementById('log').scrollTop = 1e9")
  browser:wait_for("[...document.querySelectorAll('.row .at')].some((e) => e.textContent === '100000')")
end)

t.test("of a large chart, the diagram has what the run used", function()
  shell.write(folder .. "/large.lua", [[local fsm, body = require "stackfsm", {}
    for i = 1, 2000 do body[i] = fsm.state("s" .. i) { { to = "s" .. i % 2000 + 1 } } end
    return fsm.chart "large" (body)]])
  open("large", "large.lua", "--frames 2")
  t.eq(ids("#diagram .node[id^=s]"), { "s1", "s2", "s3" })
end)

browser:close()
t.done()
