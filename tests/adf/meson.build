tuned_kernel = static_library('tuned_kernel', 'tuned/kernel.cpp', dependencies: adf_dep, override_options: lightly,
                              include_directories: 'tuned/include',
                              cpp_args: ['-DWITHDRAWN', '-UWITHDRAWN', '-Wp,-DFACTOR=(3 + 4)', '-DSLASH=\\',
                                         '-DTEXT="a, )steel"'])
test_programs += {'adf': {'sources': files('flags.cpp', 'graphs.cpp', 'rates.cpp', 'resting.cpp', 'samples.cpp'),
                          'dependencies': [adf_dep, declare_dependency(link_with: tuned_kernel)],
                          'cpp_args': '-DAIE_FOLDER="@0@"'.format(meson.project_source_root() / 'include/steel/aie')}}
