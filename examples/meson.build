# Each example checks itself, so each is a test too.
examples = {}
foreach name : ['copy', 'add', 'add_in_columns', 'split_join', 'relu', 'pipeline', 'stencil', 'cascade', 'fan_in',
                'long_packets', 'dma_transpose', 'softmax', 'perceptron', 'intrinsic', 'llama2']
  examples += {name: {}}
endforeach

times_integer = static_library('times_integer', 'kernels/times_integer.cpp', pic: true,
                               include_directories: include_directories('../include/steel/aie'),
                               cpp_args: ['-D__AIE_ARCH__=21', '-Wno-psabi'], override_options: ['b_sanitize=none'])
examples += {'scale': {'cpp_args': '-DHOST_ARCHIVE="@0@"'.format(times_integer.full_path()), 'depends': times_integer}}

examples += {'edge_detect': {'dependencies': dependency('libpng', required: false, disabler: true)}}

example_programs = {}
built_examples = []
foreach name, example : examples
  program = executable(name, name + '.cpp', cpp_args: example.get('cpp_args', []), override_options: lightly,
                       dependencies: [steel_dep, example.get('dependencies', [])])
  test(name, program, suite: 'examples', env: test_env, depends: example.get('depends', []), timeout: 300)
  example_programs += {name: program}
  if not is_disabler(program)
    built_examples += program
  endif
endforeach

llama2_checks = find_program('../tests/expr/llama2')
test('llama2_files', llama2_checks, args: example_programs['llama2'], suite: 'unit', env: test_env, timeout: 300)
if shared != ''
  test('llama2_reference', llama2_checks, args: [example_programs['llama2'], shared / 'reference/models'],
       suite: 'reference', env: test_env, timeout: 900)
endif

demo = executable('demo', 'demo.cpp', dependencies: steel_dep, override_options: lightly)
test('demo', demo, suite: 'examples', env: test_env, timeout: 300)
alias_target('demo-programs', demo, steel_tool)

# valgrind hides the newer instructions of the processor, which the compiler of the cores would use.
if get_option('b_sanitize') == 'none'
  test('under_valgrind', find_program('valgrind'), suite: 'unit', env: test_env, timeout: 300,
       args: ['--quiet', '--tool=none', example_programs['relu']])
endif

test('examples_mlir', find_program('../tests/tools/views/examples'), suite: 'unit', env: test_env, depends: built_examples,
     args: [steel_tool, meson.current_build_dir()], timeout: 300)

subdir('packaged')
subdir('adf')
