# The benchmarks, which `meson test --benchmark` builds and runs. Each program prints lines for table.lua.
# BENCH_SEED picks the Lua benchmarks' charts, and -Dbench_seed those in C.

# Only a plain release build is worth timing.
plain = get_option('optimization') in ['2', '3'] and get_option('b_sanitize') == 'none' and not get_option('b_coverage')
if not plain or not lua_program.found() or meson.is_cross_build() or cc.get_argument_syntax() != 'gcc'
  subdir_done()
endif

# Baselines get all that the compiler can do for this processor, short of rounding differently. We get the usual build.
by_hand_args = cc.get_supported_arguments('-O3', '-march=native', '-ffp-contract=off')
shapes = static_library('shapes',
  custom_target(output: 'shapes.c', command: [lua_program, files('generate.lua'), '@OUTPUT@', get_option('bench_seed').to_string()]),
  c_args: by_hand_args, dependencies: stackfsm_dep, build_by_default: false,
)

boost = []
if add_languages('cpp', required: false, native: false) and meson.get_compiler('cpp').has_header('boost/msm/back/state_machine.hpp')
  boost = declare_dependency(
    compile_args: '-DWITH_BOOST',
    link_with: static_library('boost', 'boost.cpp', cpp_args: by_hand_args, build_by_default: false),
  )
endif

programs = []
foreach name : [
  'crowds',
  'features',
  'host_calls',
  'lone',
  'scenarios',
]
  programs += executable(name, name + '.c',
    c_args: by_hand_args, link_with: shapes, dependencies: [support_dep, name == 'lone' ? boost : []], build_by_default: false,
  )
endforeach

battle = meson.project_source_root() / 'docs' / 'examples' / 'battle'
programs += executable('battle', 'battle.c', battle / 'army.c', battle / 'world.c',
  c_args: by_hand_args + ['-DBATTLE_FOLDER="@0@"'.format(battle)], dependencies: [stackfsm_lua_dep, libm], build_by_default: false,
)

programs += executable('saves', 'saves.c',
  c_args: '-DSCRIPTS_FOLDER="@0@"'.format(meson.project_source_root() / 'scripts'), dependencies: stackfsm_lua_dep, build_by_default: false,
)

lua_benchmarks = []
if civetweb_dep.found()
  programs += executable('debugger', 'debugger.c', dependencies: stackfsm_debug_dep, build_by_default: false)
  lua_benchmarks += files('lua/debugger.lua')
endif

benchmark('table', lua_program,
  args: [files('table.lua'), programs, files('lua/composed.lua', 'lua/crowd.lua', 'lua/explore.lua', 'lua/lone.lua', 'lua/scaling.lua'), lua_benchmarks],
  env: test_env, depends: [lua_module, command_modules], timeout: 1200, verbose: true,
)
