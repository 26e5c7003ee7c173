# Built on demand: `meson test --benchmark --verbose` runs them all.
benchmark_dep = dependency('benchmark', required: false, disabler: true)

benchmark('simulator', executable('bench_simulator', 'simulator.cpp', dependencies: [sim_rig_dep, benchmark_dep],
                                  build_by_default: false),
          depends: sim_programs, timeout: 600)

benchmark('designs', executable('bench_designs', 'designs.cpp', include_directories: test_includes,
                                dependencies: [steel_dep, benchmark_dep], build_by_default: false),
          env: test_env, timeout: 600)

eigen_folder = dependency('eigen3').get_variable(pkgconfig: 'prefix') / 'include/eigen3'
benchmark('compile_time', find_program('compile_time'), env: test_env, timeout: 600,
          args: [cpp.cmd_array()[-1], '-I' + eigen_folder] + design_args)

benchmark('operators', executable('bench_operators', 'operators.cpp', cpp_args: ['-O3', '-march=native'],
                                  dependencies: [steel_dep, benchmark_dep], build_by_default: false),
          env: test_env, timeout: 600)
