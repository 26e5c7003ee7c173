xrt_dep = dependency('xrt', version: '>=2.19', required: get_option('xrt'), include_type: 'system')
xrt_lib = static_library(
  'steel_xrt', 'presence.cpp',
  xrt_dep.found() ? ['buffers.cpp', 'contexts.cpp', 'engine.cpp', 'hardware_context.cpp'] : 'absent.cpp',
  dependencies: [fmt_dep, xrt_dep.found() ? [xrt_dep, dependency('uuid')] : []], kwargs: library_part)
