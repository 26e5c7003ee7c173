formats_lib = static_library(
  'steel_formats',
  'bytes.cpp', 'cdo.cpp', 'container.cpp', 'elf.cpp', 'instructions.cpp', 'instructions_elf.cpp', 'package.cpp',
  'pdi.cpp', 'read_image.cpp', 'validate.cpp', 'validate_code.cpp', 'xclbin.cpp',
  dependencies: [fmt_dep, dependency('libxxhash')], kwargs: library_part)
