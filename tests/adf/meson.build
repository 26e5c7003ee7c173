test_programs += {'adf': {'sources': files('graphs.cpp', 'samples.cpp'), 'dependencies': adf_dep,
                          'cpp_args': '-DAIE_FOLDER="@0@"'.format(meson.project_source_root() / 'include/steel/aie')}}
