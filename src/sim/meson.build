library_sources += files('array.cpp', 'core.cpp', 'crew.cpp', 'cursor.cpp', 'deadlock.cpp', 'dma.cpp', 'engine.cpp',
                         'fence.cpp', 'fiber.cpp', 'firmware.cpp', 'guard.cpp', 'memory.cpp', 'plan.cpp', 'rerun.cpp',
                         'route.cpp', 'shared_object.cpp', 'simulator.cpp', 'stream.cpp')
library_deps += [dependency('boost', modules: ['context']), dependency('threads'), dependency('dl')]
