sim_lib = static_library(
  'steel_sim',
  'checks/deadlock.cpp', 'checks/guard.cpp', 'checks/guarded_objects.cpp', 'checks/object_sanitizer.cpp',
  'checks/rerun.cpp', 'clock/clock.cpp', 'clock/journal.cpp', 'clock/timed_core.cpp', 'engine/core.cpp',
  'engine/engine.cpp', 'engine/fiber.cpp', 'engine/shared_object.cpp', 'engine/thread_pool.cpp',
  'model/array.cpp', 'model/cursor.cpp', 'model/dma.cpp', 'model/firmware.cpp', 'model/memory.cpp',
  'model/plan.cpp', 'model/route.cpp', 'model/stream.cpp', 'simulator.cpp',
  dependencies: [fmt_dep, dependency('boost', modules: ['context']), dependency('threads'), dependency('dl')], kwargs: library_part)
