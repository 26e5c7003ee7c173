library_sources += files('decode.cpp', 'probe.cpp', 'timeline.cpp', 'traced.cpp')
library_deps += dependency('nlohmann_json')
