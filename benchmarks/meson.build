# Built on demand: `meson test --benchmark --verbose` runs them all.
benchmark_dep = dependency('benchmark', required: false, disabler: true)

benchmark('simulator', executable('bench_simulator', 'simulator.cpp', dependencies: [sim_rig_dep, benchmark_dep],
                                  build_by_default: false),
          depends: sim_programs, timeout: 600)
