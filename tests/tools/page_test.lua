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
  browser:wait_for(("location.pathname.endsWith('/%s.html') && document.readyState === 'complete'"):format(name))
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
  browser:click(".lane.state")
  t.eq(frame(), 0)
end)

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
  browser:mouse("mouseWheel", "#tracks", 0.99, 4000)
  browser:wait_for("new Promise((done) => setTimeout(done, 200, true))")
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
