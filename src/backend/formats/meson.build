library_sources += files('bytes.cpp', 'cdo.cpp', 'container.cpp', 'elf.cpp', 'instructions.cpp',
                         'instructions_elf.cpp', 'package.cpp', 'pdi.cpp', 'xclbin.cpp')
library_deps += dependency('libxxhash')
