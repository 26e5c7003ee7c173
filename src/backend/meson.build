library_sources += files('configuration.cpp', 'disk.cpp', 'steps.cpp', 'switches.cpp', 'writes.cpp')
subdir('cores')
