library_sources += files('array.cpp', 'clock.cpp', 'core.cpp', 'crew.cpp', 'cursor.cpp', 'deadlock.cpp', 'dma.cpp', 'engine.cpp',
                         'fence.cpp', 'fiber.cpp', 'firmware.cpp', 'guard.cpp', 'guarded_objects.cpp', 'journal.cpp',
                         'memory.cpp', 'plan.cpp', 'rerun.cpp',
                         'route.cpp', 'shared_object.cpp', 'simulator.cpp', 'stream.cpp',
                         'timed_core.cpp')
library_deps += [dependency('boost', modules: ['context']), dependency('threads'), dependency('dl')]
