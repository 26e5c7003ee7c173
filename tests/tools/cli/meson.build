test_programs += {'cli': {
  'sources': files('build.cpp', 'inspect.cpp', 'packages.cpp', 'run.cpp', 'tool.cpp'),
  'cpp_args': '-DSTEEL_TOOL="@0@"'.format(steel_tool.full_path()),
  'depends': steel_tool,
  'reference': true,
  'needs': ['stock'],
}}
