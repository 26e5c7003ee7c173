# The stock kernels, as images carry them. <steel/kernels/entry.hpp> belongs to the simulator, and is not among them.
version_1_kernels = [
  'activations', 'arithmetic', 'attention', 'conversions', 'convolution', 'floats', 'formulas', 'fused',
  'matmul', 'matmul_bfp16', 'matvec', 'mmul_plan', 'pixels', 'reductions', 'rows', 'transpose',
]
todays_kernels = version_1_kernels + [
  'functions', 'fused_math', 'logarithms', 'loops', 'norms', 'packing', 'primitive', 'primitive_arithmetic',
  'primitive_attention', 'primitive_moves', 'primitive_products', 'primitive_weights', 'products', 'quantized',
  'row_loops', 'softmax',
]
stock_kernels = {'include/steel/kernels': todays_kernels, 'migrations/image-1': version_1_kernels}
embedded_kernels = []
foreach folder, names : stock_kernels
  headers = []
  foreach name : names
    headers += meson.project_source_root() / folder / name + '.hpp'
  endforeach
  embedded_kernels += custom_target(input: headers, output: folder.split('/')[-1] + '.inc', capture: true,
                                    command: [find_program('embed'), '@INPUT@'])
endforeach

formats_lib = static_library(
  'steel_formats',
  'bytes.cpp', 'cdo.cpp', 'container.cpp', 'elf.cpp', 'instructions.cpp', 'instructions_elf.cpp', 'package.cpp',
  'pdi.cpp', 'read_image.cpp', 'stock_headers.cpp', 'validate.cpp', 'validate_code.cpp', 'xclbin.cpp', embedded_kernels,
  dependencies: [fmt_dep, dependency('libxxhash')], kwargs: library_part)
