library_sources += files('configuration.cpp', 'designs.cpp', 'read_image.cpp', 'validate.cpp', 'validate_code.cpp', 'disk.cpp', 'steps.cpp', 'switches.cpp', 'writes.cpp')
subdir('cores')
subdir('host')
