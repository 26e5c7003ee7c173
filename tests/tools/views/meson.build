test_programs += {'views': {
  'sources': files('views.cpp'),
  'cpp_args': ['-DSTEEL_TOOL="@0@"'.format(steel_tool.full_path()),
               '-DSTEEL_ACCEPTED="@0@"'.format(meson.current_source_dir())],
  'depends': steel_tool,
  'reference': true,
}}
