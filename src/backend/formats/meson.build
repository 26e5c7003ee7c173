library_sources += files('bytes.cpp', 'cdo.cpp', 'container.cpp', 'instructions.cpp', 'pdi.cpp', 'xclbin.cpp')
library_deps += dependency('libxxhash')
