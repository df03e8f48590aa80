-- What the Lua benchmarks share: a clock, a generator, and the line that the table is made from.
local timing = {}

timing.seed = tonumber(os.getenv "BENCH_SEED" or "1")

function timing.generator(seed)
  return function(count)
    seed = seed * 48271 % 2147483647
    return math.floor(seed / 7) % count + 1
  end
end

-- Runs the functions in turn, several times over, and gives each one's best time in ns for a unit of work.
function timing.best(rounds, units, ...)
  local best = {}
  for _ = 1, rounds do
    for i, work in ipairs { ... } do
      local start = os.clock()
      work()
      best[i] = math.min(best[i] or math.huge, (os.clock() - start) * 1e9 / units)
    end
  end
  return best[1], best[2]
end

local jit = rawget(_G, "jit")

-- So that no row runs through the traces that LuaJIT compiled for an earlier one.
function timing.forget_traces()
  if jit then jit.flush() end
end

local function titled(work) return jit and "LuaJIT: " .. work or work end

function timing.report(work, baseline, baseline_ns, our_ns)
  print(("%s\t%s\t%.3f\t%.3f"):format(titled(work), baseline, baseline_ns, our_ns))
  io.stdout:flush()
end

-- With an argument, a benchmark runs only the rows whose work contains it.
function timing.is_wanted(work) return titled(work):find(arg[1] or "", 1, true) ~= nil end

return timing
