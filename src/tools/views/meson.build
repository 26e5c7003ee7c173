views_lib = static_library(
  'steel_views',
  'array_map.cpp', 'draw_array.cpp', 'draw_pattern.cpp', 'mlir.cpp', 'mlir_core.cpp', 'mlir_scopes.cpp',
  'mlir_symbols.cpp', 'mlir_values.cpp', 'register_map.cpp', 'routes.cpp', 'svg.cpp',
  dependencies: fmt_dep, kwargs: library_part)
