# To add a test, write NAME_test.c or NAME_test.lua in a folder here, and put FOLDER/NAME in one of the lists below, in
# alphabetical order. C tests include "support.h"; Lua tests require "harness". Both are in support/, and show their use.
#
#   meson test -C build FOLDER/NAME             one file
#   meson test -C build --suite FOLDER          one folder; the suite `lua` is every test that uses Lua
#   ONLY=text meson test -C build -v ...        only the Lua tests whose names contain the text
#   EFFORT=20 meson test -C build ...           20 times the random cases in properties/calls and properties/twins

# Linked with the core alone.
c_tests = [
  'core/allocation',
  'core/edges',
  'core/interface',
  'core/styles',
  'core/values',
  'limits/growth',
  'limits/limits',
  'limits/threads',
  'properties/calls',
  'properties/kernels',
  'properties/twins',
  'saves/limits',
  'saves/memory',
  'scenario/limits',
]

# Linked with the Lua binding too.
embedding_tests = [
  'binding/embed',
  'binding/memory',
  'limits/soak',
]

lua_tests = [
  'api/crowds',
  'api/declaring',
  'api/refusals',
  'api/running',
  'api/strings',
  'binding/arguments',
  'binding/crowd',
  'binding/declare',
  'binding/garbage',
  'binding/lifetime',
  'binding/restricted',
  'binding/values',
  'examples/charts',
  'examples/host',
  'install/rockspec',
  'limits/saved_files',
  'limits/scripts',
  'properties/charts',
  'properties/lifetimes',
  'properties/scxml',
  'properties/strings',
  'rules/changes',
  'rules/events',
  'rules/faults',
  'rules/frame',
  'rules/outside_cases',
  'rules/poll',
  'rules/restore',
  'rules/routines',
  'rules/settling',
  'rules/stack',
  'saves/damage',
  'saves/edits',
  'saves/format1',
  'saves/moments',
  'saves/random',
  'saves/reload',
  'saves/snapshots',
  'saves/values',
  'scenario/flow',
  'scenario/novel',
  'scenario/player',
  'scenario/saves',
  'scenario/stories',
  'scenario/syntax',
  'support/harness',
  'tools/check',
  'tools/command',
  'tools/graph',
  'tools/random',
  'tools/recorder',
  'tools/watch',
]

# Those of the above that `scripts/test` runs only with --all.
slow_tests = [
  'limits/growth',
  'limits/limits',
  'limits/scripts',
  'limits/soak',
  'saves/limits',
]

support_dep = declare_dependency(
  link_with: static_library('support',
    'support/heap.c', 'support/random_calls.c', 'support/random_chart.c', 'support/support.c',
    dependencies: [stackfsm_dep, cmocka_dep],
  ),
  include_directories: 'support',
  dependencies: [stackfsm_dep, cmocka_dep, dependency('threads')],
)

# Where tests find the source tree, and Lua finds the harness, the module and the tools.
test_env = environment({
  'CMOCKA_MESSAGE_OUTPUT': 'TAP',
  'SOURCE_ROOT': meson.project_source_root(),
  'BUILD_ROOT': meson.project_build_root(),
  'LUA_PATH': ';'.join([
    meson.current_source_dir() / 'support' / '?.lua',
    meson.project_source_root() / 'lua' / '?.lua',
    ';',
  ]),
  'LUA_CPATH': meson.project_build_root() / 'lua' / '?.so;;',
})

foreach name : c_tests + (lua_dep.found() ? embedding_tests : [])
  program = executable(name.underscorify(), name + '_test.c',
    dependencies: [support_dep, name in embedding_tests ? stackfsm_lua_dep : []],
  )
  test(name, program, env: test_env, protocol: 'tap', timeout: 300,
    suite: [name.split('/')[0]] + (name in slow_tests ? ['slow'] : []) + (name in embedding_tests ? ['lua'] : []),
  )
endforeach

if not lua_dep.found()
  subdir_done()
endif

if jansson_dep.found()
  test('saves/hosts',
    executable('saves_hosts', 'saves/hosts_test.c', dependencies: [support_dep, stackfsm_lua_dep, stackfsm_json_dep]),
    env: test_env, protocol: 'tap', suite: ['saves', 'lua'],
  )
endif

# A sanitized module needs a sanitized interpreter, so the tests run in a small one of our own.
lua_test_host = executable('lua_host', 'support/lua_host.c', dependencies: lua_dep)
test_env.set('LUA_TEST_HOST', lua_test_host.full_path())
example_reader = executable('reader', '../docs/examples/reader.c', dependencies: stackfsm_dep)
example_host = executable('host', '../docs/examples/host.c', dependencies: stackfsm_lua_dep)
foreach name : lua_tests
  test(name, lua_test_host, args: files(name + '_test.lua'), env: test_env, protocol: 'tap', timeout: 300,
    suite: [name.split('/')[0], 'lua'] + (name in slow_tests ? ['slow'] : []),
    depends: [example_host, example_reader, lua_module, terminal_module],
  )
endforeach

# The manual's code is run as its readers would run it: by the system's Lua 5.4 and C compiler, with no sanitizer.
if get_option('lua_name') == '' and get_option('b_sanitize') == 'none' and jansson_dep.found()
  foreach name : ['docs/blocks', 'docs/links', 'docs/names']
    test(name, lua_test_host, args: files(name + '_test.lua'), env: test_env, protocol: 'tap', timeout: 300, suite: 'docs',
      depends: [lua_module, stackfsm_json_lib, stackfsm_lua_lib, terminal_module],
    )
  endforeach
endif

# Only a release is worth timing, and the baselines are slow to compile.
if get_option('optimization') == '3'
  subdir('bench')
endif
