base_lib = static_library(
  'steel_base',
  'disk.cpp',
  dependencies: fmt_dep, kwargs: library_part)
