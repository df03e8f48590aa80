-- A chart whose every name would break a format that did not escape it.
local fsm = require "stackfsm"
local state = fsm.state

return fsm.chart '</title></script><b id="injected">{{data}}' {
  vars = { said = "</script><!--" },
  state 'say "hi" \\N \\' { { after = 0.1, when = [[said ~= '<b>&amp;</b> "\\']], to = "a --> b" } },
  state "a --> b" {
    state "</script><script>window.injected = 1</script>" { { after = 0.1, to = "待機 `%%{init}%%` $$x$$ #35; **" } },
    state "待機 `%%{init}%%` $$x$$ #35; **" { { after = 0.1, to = "end" } },
  },
  state "end" { { after = 0.1, to = "two\nlines \27[31m \255" } },
  state "two\nlines \27[31m \255" { { on = "]]>|--|", to = "end" } },
}
