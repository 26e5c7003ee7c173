xrt_dep = dependency('xrt', version: '>=2.18', required: get_option('xrt'), include_type: 'system')
library_sources += files('presence.cpp')
if xrt_dep.found()
  library_sources += files('buffers.cpp', 'contexts.cpp', 'engine.cpp', 'seat.cpp')
  library_deps += [xrt_dep, dependency('uuid')]
else
  library_sources += files('absent.cpp')
endif
