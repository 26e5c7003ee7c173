test_programs += {'ops': {'sources': files('arguments.cpp', 'kernels.cpp', 'operators.cpp', 'probed.cpp'), 'suite': 'sweeps',
                          'cpp_args': '-DSTEEL_ROOT="@0@"'.format(meson.project_source_root())}}
