library_sources += files('device.cpp', 'files.cpp', 'handle.cpp', 'layout.cpp', 'loaded_design.cpp', 'residence.cpp',
                         'signature.cpp', 'staging.cpp')
