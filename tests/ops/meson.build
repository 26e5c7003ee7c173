test_programs += {'ops': {'sources': files('kernels.cpp', 'operators.cpp'),
                          'cpp_args': '-DSTEEL_ROOT="@0@"'.format(meson.project_source_root())}}
