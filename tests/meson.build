# To add a test, write NAME_test.c or NAME_test.lua in a folder here, and run scripts/update-lists. C tests include
# "support.h"; Lua tests require "harness". Both are in support/, and show their use. A C test that includes
# Lua is linked with the binding too. One that a check runs by itself is left out in scripts/update-lists.
#
#   meson test -C build FOLDER/NAME             one file
#   meson test -C build --suite FOLDER          one folder; the suite `lua` is every test that uses Lua
#   ONLY=text meson test -C build -v ...        only the Lua tests whose names contain the text
#   EFFORT=20 meson test -C build ...           20 times the random cases in properties/calls and properties/twins

has_threads = host_machine.system() != 'emscripten'
c_tests = []
embedding_tests = []
lua_tests = []
foreach path : fs.read('tests.txt').split()
  name = path.split('_test.')[0]
  if name.startswith('docs/') or name in ['saves/hosts', 'tools/server']
    # These need more, and are set up below.
  elif name.startswith('scenario/') and not has_story
    # Nothing to test.
  elif meson.is_cross_build() and (fs.read(path).contains('require "shell"') or fs.read(path).contains('popen'))
    # These run programs through this machine's shell.
  elif not has_threads and fs.read(path).contains('pthread.h')
    # Nothing to test.
  elif path.endswith('.lua')
    lua_tests += name
  elif fs.read(path).contains('lua.h') or fs.read(path).contains('lua_heap.h')
    embedding_tests += name
  else
    c_tests += name
  endif
endforeach

# Those of the above that `scripts/test` runs only with --all.
slow_tests = [
  'limits/growth',
  'limits/limits',
  'limits/scripts',
  'limits/soak',
  'saves/limits',
]

# Those that try every allocation or a great size, which under an emulator takes minutes.
sweeping_tests = ['core/allocation', 'examples/battle', 'saves/memory', 'scenario/limits', 'binding/memory']

# On 32-bit x86 the library asks for SSE2 by itself, and the tests' own sums must round as its do.
rounding_args = host_machine.cpu_family() == 'x86' ? cc.get_supported_arguments('-msse2', '-mfpmath=sse') : []

support_dep = declare_dependency(
  compile_args: rounding_args,
  link_with: static_library('support',
    'support/heap.c', 'support/random_calls.c', 'support/random_chart.c', 'support/support.c',
    c_args: rounding_args,
    dependencies: [stackfsm_dep, cmocka_dep],
  ),
  include_directories: 'support',
  dependencies: [stackfsm_dep, cmocka_dep, has_threads ? dependency('threads') : []],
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
})

if not has_story
  test_env.set('WITHOUT_STORY', '1')
endif

if is_variable('lua_module')
  test_env.set('LUA_CPATH', meson.project_build_root() / 'lua' / '?.' + module_suffix + ';;')
endif

foreach name : c_tests + (lua_dep.found() ? embedding_tests : [])
  program = executable(name.underscorify(), name + '_test.c',
    dependencies: [support_dep, name in embedding_tests ? stackfsm_lua_dep : []],
  )
  test(name, program, env: test_env, protocol: 'tap', timeout: 300,
    suite: [name.split('/')[0]] + (name in slow_tests ? ['slow'] : []) + (name in embedding_tests ? ['lua'] : [])
      + (name in sweeping_tests ? ['sweeps'] : []),
  )
endforeach

if not is_variable('lua_module')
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
    depends: [example_host, example_reader, lua_module, command_modules],
  )
endforeach

# The system has LuaSocket for its own Luas.
if civetweb_dep.found() and not meson.is_cross_build() and get_option('lua_name') in ['', 'luajit']
  executable('debugged', '../docs/examples/debugged.c', dependencies: stackfsm_debug_dep)
  test('tools/server', lua_test_host, args: files('tools/server_test.lua'), env: test_env, protocol: 'tap', timeout: 300,
    suite: ['tools', 'lua'], depends: [lua_module, command_modules],
  )
endif

# The manual's code is run as its readers would run it: by the system's Lua 5.4 and C compiler, with no sanitizer.
if has_story and not meson.is_cross_build() and get_option('lua_name') == '' and get_option('b_sanitize') == 'none' and jansson_dep.found()
  foreach name : ['docs/blocks', 'docs/links', 'docs/names']
    test(name, lua_test_host, args: files(name + '_test.lua'), env: test_env, protocol: 'tap', timeout: 300, suite: 'docs',
      depends: [lua_module, stackfsm_json_lib, stackfsm_lua_lib, command_modules],
    )
  endforeach
endif

# Only a release is worth timing, and the baselines are slow to compile.
if get_option('optimization') == '3'
  subdir('bench')
endif
