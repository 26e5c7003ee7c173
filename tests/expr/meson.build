test_programs += {'expr': {'sources': files('expressions.cpp')},
                  'functions': {'sources': files('cuts.cpp', 'functions.cpp', 'layers.cpp', 'recordings.cpp', 'rows.cpp'),
                                'dependencies': dependency('threads')}}
test_programs += {'code_sizes': {'sources': files('code_sizes.cpp')}}
test_programs += {'evaluate': {'sources': files('host/arrays.cpp', 'host/layers.cpp', 'host/weights.cpp'),
                               'dependencies': dependency('threads')}}
test('expressions_do_not_compile', find_program('refused'), suite: 'unit', timeout: 120,
     args: cpp.cmd_array() + ['-std=c++20', '-I' + meson.project_source_root() / 'include'])
