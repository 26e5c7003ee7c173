ops_lib = static_library('steel_ops', 'conv2d.cpp', 'resident.cpp', dependencies: fmt_dep, kwargs: library_part)
