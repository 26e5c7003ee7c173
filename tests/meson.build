# A folder adds its doctest program to `test_programs`:
#
#   test_programs += {'formats': {'sources': files('cdo.cpp'), 'reference': true}}
#
# Cases in TEST_SUITE("reference") run only in Meson's suite of that name, for programs that say 'reference'.
# Cases in TEST_SUITE("needs_X") are a test of their own, for each X in 'needs', which Meson shows as skipped without X.
# A program that spends minutes in compiling cores says 'suite': 'sweeps', which `./dev test` leaves to `./dev sweeps`.
# Other optional keys: 'dependencies', 'cpp_args', 'depends'. A test of another kind uses `test_dep` and `test_env`.
test_programs = {}

shared = get_option('shared') == '' ? '' : meson.project_source_root() / get_option('shared')
test_env = {'STEEL_CACHE': meson.current_build_dir() / 'cache', 'STEEL_SHARED': shared, 'STEEL_DEVICE': 'simulator'}

cpp.has_header('doctest/doctest.h', required: true)
doctest_dep = declare_dependency(compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS')
test_includes = [private_includes, include_directories('.')]
test_support = static_library('test_support', 'support/main.cpp', 'support/process.cpp', 'support/support.cpp',
                              include_directories: test_includes, dependencies: doctest_dep)
test_dep = declare_dependency(link_with: test_support, include_directories: test_includes,
                              dependencies: [steel_dep, doctest_dep, fmt_dep])

test('includes_point_one_way', find_program('layers'), suite: 'unit')

subdir('stock')
subdir('adf')
subdir('aie')
subdir('backend')
subdir('tools/cli')
subdir('compiler')
subdir('expr')
subdir('docs')
subdir('formats')
subdir('runtime')
subdir('ops')
subdir('ops/matrix')
subdir('mistakes')
subdir('random')
subdir('reference')
subdir('sim')
subdir('tools/views')
subdir('sim/clock')
if get_option('fuzz')
  subdir('fuzz')
endif

test_executables = {}
foreach name, program : test_programs
  exe = executable('test_' + name, program['sources'], cpp_args: program.get('cpp_args', []),
                   override_options: lightly,
                   dependencies: [test_dep, program.get('dependencies', [])])
  test_executables += {name: exe}
  common = {'env': test_env, 'depends': [program.get('depends', []), stock_start], 'timeout': 600}
  test(name, exe, args: '--test-suite-exclude=reference,needs_*', suite: program.get('suite', 'unit'),
       kwargs: common)
  foreach need : program.get('needs', [])
    test(name + '_with_' + need, exe, args: '--test-suite=needs_' + need, suite: 'unit', kwargs: common)
  endforeach
  if shared != '' and program.get('reference', false)
    test(name + '_reference', exe, args: '--test-suite=reference', suite: 'reference', kwargs: common)
  endif
endforeach
