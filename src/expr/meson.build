expr_lib = static_library(
  'steel_expr',
  'interpret.cpp', 'rotation.cpp', 'weights.cpp',
  'weights/blocks.cpp', 'weights/decode.cpp', 'weights/pack.cpp', 'weights/quantize.cpp',
  dependencies: [fmt_dep, eigen_dep], kwargs: library_part)
# `evaluate` runs the stock kernels' own formulas, and so needs the host's AIE API.
formulas_lib = static_library(
  'steel_formulas', 'formulas.cpp', pic: true, gnu_symbol_visibility: 'hidden', override_options: fully,
  include_directories: [private_includes, include_directories('../../include/steel/aie')],
  cpp_args: ['-D__AIE_ARCH__=21', '-Wno-psabi'])
