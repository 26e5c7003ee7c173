runtime_lib = static_library(
  'steel_runtime',
  'batch.cpp', 'comparison.cpp', 'design_state.cpp', 'device.cpp', 'files.cpp', 'handle.cpp', 'layout.cpp',
  'loaded_design.cpp', 'plane.cpp', 'queue.cpp', 'signature.cpp', 'staging.cpp', 'variant.cpp',
  'schedule/movable_plan.cpp', 'schedule/planner.cpp', 'trace/decode.cpp', 'trace/join.cpp', 'trace/probe.cpp',
  'trace/timeline.cpp', 'trace/traced.cpp',
  dependencies: [fmt_dep, dependency('nlohmann_json'), dependency('threads')], kwargs: library_part)
simulated_lib = static_library('steel_simulated', 'simulated.cpp', dependencies: fmt_dep, kwargs: library_part)
subdir('xrt')
