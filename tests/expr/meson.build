test_programs += {'expr': {'sources': files('expressions.cpp'), 'suite': 'sweeps'},
                  'functions': {'sources': files('functions.cpp', 'recordings.cpp'), 'suite': 'sweeps',
                                'dependencies': dependency('threads')}}
foreach name : ['code_sizes', 'cuts', 'layers', 'rows']
  test_programs += {name: {'sources': files(name + '.cpp'), 'suite': 'sweeps'}}
endforeach
test_programs += {'evaluate': {'sources': files('host/arrays.cpp', 'host/layers.cpp', 'host/weights.cpp'),
                               'dependencies': dependency('threads')}}
test('expressions_do_not_compile', find_program('refused'), suite: 'unit', timeout: 120,
     args: cpp.cmd_array() + ['-std=c++20', '-I' + meson.project_source_root() / 'include'])
