test_programs += {'compiler': {
  'sources': files('checking.cpp', 'features.cpp', 'guards.cpp', 'image.cpp', 'messages.cpp', 'moving.cpp', 'namespaces.cpp', 'patterns.cpp',
                   'phases.cpp', 'pieces.cpp', 'planning.cpp', 'resources.cpp', 'tables.cpp', 'tracing.cpp',
                   'transfers.cpp', 'unproved.cpp'),
  'cpp_args': '-DSTEEL_COMPILER_TESTS="@0@"'.format(meson.current_source_dir()),
}}
