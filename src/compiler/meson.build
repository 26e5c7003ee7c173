compiler_lib = static_library(
  'steel_compiler',
  'builder.cpp', 'graph_difference.cpp', 'probes.cpp',
  dependencies: fmt_dep, kwargs: library_part)
