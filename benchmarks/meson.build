# Built on demand, by `./dev bench`.
on_demand = {'build_by_default': false, 'include_directories': test_includes}
bench_deps = [steel_dep, dependency('benchmark', required: false, disabler: true)]

eigen_folder = eigen_dep.get_variable(pkgconfig: 'prefix') / 'include/eigen3'
configure_file(input: 'paths.hpp.in', output: 'paths.hpp', configuration: {
  'tool': steel_tool.full_path(),
  'examples': meson.project_build_root() / 'examples',
  'shared': shared,
  'compiler': ')", R"('.join([cpp.cmd_array()[-1], '-I' + eigen_folder] + design_args),
})

# GCC 12 wrongly warns about its own AVX-512 header, as Eigen uses it (its bug 105593).
quiet_avx512 = cpp.get_id() == 'gcc' ? ['-Wno-uninitialized', '-Wno-maybe-uninitialized'] : []
# Eigen aligns its memory by the instruction set, so every file that includes it is built for the same.
bench_calls = static_library('bench_calls', 'table.cpp', 'row.cpp', 'published.cpp', 'calls.cpp',
                             cpp_args: '-march=native', dependencies: bench_deps, kwargs: on_demand)
bench_parts = [
  bench_calls,
  static_library('bench_baselines', 'baselines.cpp',
                 cpp_args: ['-O3', '-march=native', '-DNDEBUG', '-fopenmp', quiet_avx512],
                 dependencies: steel_dep, kwargs: on_demand),
  static_library('bench_adf', 'adf.cpp', dependencies: [adf_dep, bench_deps], kwargs: on_demand),
  adf_kernels,
]
bench = executable('bench', 'compiling.cpp', 'operators.cpp', 'matrices.cpp', 'planning.cpp', 'evaluate.cpp',
                   cpp_args: '-march=native', link_whole: bench_parts, link_args: ['-fopenmp', '-rdynamic'],
                   link_with: adf_lib, dependencies: bench_deps, kwargs: on_demand)
# The rows of plain calls alone: all that the test of `device_report` has time to build.
bench_device = executable('bench_device', link_whole: bench_calls, dependencies: bench_deps, kwargs: on_demand)

stock_designs = static_library('stock_designs', 'stock_kernels.cpp', 'stock_operators.cpp', dependencies: steel_dep,
                               override_options: lightly, kwargs: on_demand)
timing_programs = []
foreach name : ['timing', 'timing_gemm', 'timing_kernels', 'timing_models']
  timing_programs += executable('bench_' + name, name + '.cpp', link_with: stock_designs, dependencies: steel_dep,
                                build_by_default: false)
endforeach

bench_needs = [bench, steel_tool, adf_examples['fir']]
foreach name : ['copy', 'softmax', 'llama2']
  bench_needs += example_programs[name]
endforeach
alias_target('bench-table', bench_needs)
alias_target('bench-timing', timing_programs)

report_programs = {}
foreach name : ['save_stock', 'code_sizes', 'kernel_cycles']
  report_programs += {name: executable(name, name + '.cpp', link_with: stock_designs, dependencies: steel_dep,
                                       override_options: lightly, kwargs: on_demand)}
endforeach

device_report = files('device_report')
run_target('device-report', depends: [times_integer, bench_needs],
           command: [device_report, meson.project_build_root() / 'report.txt', steel_tool, bench,
                     report_programs['kernel_cycles'], built_examples])

peano_report = files('peano_report')
peano_tools = [steel_tool, report_programs['save_stock'], report_programs['code_sizes']]
run_target('peano-report', depends: [times_integer, stock_start], env: {'STEEL_CACHE': test_env['STEEL_CACHE']},
           command: [peano_report, meson.project_build_root() / 'peano.txt', peano_tools, built_examples, demo,
                     packaged_application, adf_examples['fir'], adf_examples['vector_add']])
