library_sources += files('bytes.cpp', 'cdo.cpp', 'container.cpp', 'elf.cpp', 'instructions.cpp', 'package.cpp',
                         'pdi.cpp', 'xclbin.cpp')
library_deps += dependency('libxxhash')
