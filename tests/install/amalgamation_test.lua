-- scripts/amalgamate writes files that compile with no warning. The check `amalgamation` runs the tests on them.
local t = require "harness"
local shell = require "shell"

local root = assert(os.getenv("SOURCE_ROOT"))

local function run(format, ...)
  local words = { ... }
  for index, word in ipairs(words) do words[index] = shell.quote(word) end
  return shell.run(format:format(t.unpack(words)))
end

t.test("both pairs compile; if not, rename what the compiler names, or teach scripts/amalgamation/ about it", function()
  local folder = shell.scratch("amalgamation")
  t.eq({ run("%s/scripts/amalgamate %s", root, folder) }, { "", 0 })
  -- Without -std, the system's headers declare more names.
  for _, flags in ipairs { "-std=c11 -Wpedantic", "" } do
    t.eq({ run("cd %s && cc " .. flags .. " -Wall -Wextra -Werror -fsyntax-only -fmax-errors=5"
      .. " -fno-diagnostics-show-caret stackfsm.c stackfsm_lua.c $(pkg-config --cflags lua5.4)", folder) }, { "", 0 })
  end
end)

t.test("each file keeps its own statics, types, constants and macros", function()
  local folder = shell.scratch("amalgamation-clashes")
  run("cd %s && mkdir -p scripts src/x lua && cp -R %s/scripts/amalgamation scripts && cp -R %s/src/include src"
    .. " && cp -R %s/lua/include lua && cp %s/LICENSE .", folder, root, root, root, root)
  local function header(name, text)
    return ("/* A header. */\n#ifndef %s_H\n#define %s_H\n%s\n#endif\n"):format(name, name, text)
  end
  local files = {
    ["lua/sources.txt"] = "",
    ["src/sources.txt"] = "x/a.c x/b.c x/c.c",
    ["src/x/one.h"] = header("ONE", "typedef struct Box { int count; } Box;\n#define SIZE 1\n#define GET() get()"),
    ["src/x/two.h"] = header("TWO", "typedef struct Box { double count; } Box;"),
    ["src/x/each.h"] = "#define MAKE(n) static int made_##n(void) { return WHICH; }\nMAKE(1)\n",
    ["src/x/a.c"] = '#include "one.h"\n#define WHICH 1\n#include "each.h"\nstatic int count;\nenum { BASE = 10 };\n'
      .. "static int get(void) { return ++count; }\n"
      .. "int a(void) { Box box = {.count = SIZE}; return BASE + box.count + GET() + made_1(); }\n",
    ["src/x/b.c"] = '#include "two.h"\n#define WHICH 2\n#include "each.h"\nstatic int count;\n'
      .. "enum { BASE = 20, SIZE };\nstatic int get(void) { return ++count; }\n"
      .. "int b(void) { Box box = {.count = 0.5}; return BASE + SIZE + (int)(box.count * 2) + get() + made_1(); }\n",
    ["src/x/c.c"] = '#include <stdio.h>\n#include "one.h"\nint a(void), b(void);\n'
      .. 'int main(void) { int x = a(); return printf("%d %d %d count", x, b(), SIZE) < 0; }\n',
  }
  for path, text in pairs(files) do shell.write(folder .. "/" .. path, text) end
  t.eq({ run("cd %s && lua5.4 scripts/amalgamation/join.lua . && cc -Wall -Werror stackfsm.c && ./a.out", folder) },
    { "13 45 1 count", 0 })
end)

t.done()
