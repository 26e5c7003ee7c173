# Built on demand: `meson test --benchmark --verbose` runs them all.
benchmark_dep = dependency('benchmark', required: false, disabler: true)

benchmark('simulator', executable('bench_simulator', 'simulator.cpp', dependencies: [sim_rig_dep, benchmark_dep],
                                  build_by_default: false),
          depends: sim_programs, timeout: 600)

benchmark('designs', executable('bench_designs', 'designs.cpp', include_directories: test_includes,
                                dependencies: [steel_dep, benchmark_dep], build_by_default: false),
          env: test_env, timeout: 600)

benchmark('expr', executable('bench_expr', 'expr.cpp', dependencies: [steel_dep, benchmark_dep], build_by_default: false),
          env: test_env, timeout: 600)
foreach name : ['timing', 'timing_gemm']
  benchmark(name, executable('bench_' + name, name + '.cpp', dependencies: steel_dep, build_by_default: false),
            env: test_env, timeout: 600)
endforeach

eigen_folder = dependency('eigen3').get_variable(pkgconfig: 'prefix') / 'include/eigen3'
benchmark('compile_time', find_program('compile_time'), env: test_env, timeout: 600,
          args: [cpp.cmd_array()[-1], '-I' + eigen_folder] + design_args)

benchmark('operators', executable('bench_operators', 'operators.cpp', cpp_args: ['-O3', '-march=native'],
                                  dependencies: [steel_dep, benchmark_dep], build_by_default: false),
          env: test_env, timeout: 600)
native = ['-O3', '-march=native']
gemm_kernel = static_library('gemm_kernel', 'gemm_kernel.cpp', build_by_default: false,
                             include_directories: [public_includes, include_directories('../include/steel/aie')],
                             cpp_args: [native, '-ffp-contract=off', '-D__AIE_ARCH__=21', '-Wno-psabi'])
# Eigen's threads would otherwise spin after its product, on the processors that the simulator needs.
benchmark('gemm', executable('bench_gemm', 'gemm.cpp', cpp_args: [native, '-fopenmp'], link_args: '-fopenmp',
                             link_with: gemm_kernel, build_by_default: false,
                             dependencies: [steel_dep, benchmark_dep]),
          env: test_env + {'OMP_WAIT_POLICY': 'passive'}, timeout: 600)
bench_device = executable('bench_device', 'device.cpp', dependencies: [steel_dep, benchmark_dep], build_by_default: false)
benchmark('device', bench_device, env: test_env, timeout: 600)

device_report = files('device_report')
run_target('device-report', depends: times_integer,
           command: [device_report, meson.project_build_root() / 'report.txt', steel_tool, bench_device, built_examples])
