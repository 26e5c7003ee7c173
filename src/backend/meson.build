backend_lib = static_library(
  'steel_backend',
  'binaries.cpp', 'configuration.cpp', 'load_cores.cpp', 'state.cpp', 'steps.cpp', 'switches.cpp', 'writes.cpp',
  dependencies: fmt_dep, kwargs: library_part)
subdir('timing')
subdir('cores')
