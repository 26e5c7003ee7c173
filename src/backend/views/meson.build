library_sources += files('array_map.cpp', 'draw_array.cpp', 'draw_pattern.cpp', 'mlir.cpp', 'mlir_core.cpp',
                         'mlir_scopes.cpp', 'mlir_symbols.cpp', 'mlir_values.cpp',
                         'register_map.cpp', 'routes.cpp', 'svg.cpp')
