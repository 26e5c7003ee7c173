library_sources += files('configuration.cpp', 'designs.cpp', 'read_image.cpp', 'validate.cpp', 'validate_code.cpp', 'disk.cpp', 'steps.cpp', 'switches.cpp', 'writes.cpp')
library_sources += files('binaries.cpp', 'load_cores.cpp')
subdir('host')
subdir('xrt')
