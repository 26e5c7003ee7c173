test_programs += {'formats': {'sources': files('instructions.cpp', 'package.cpp', 'reference.cpp', 'xclbin.cpp'),
                              'dependencies': dependency('libxxhash'), 'reference': true}}
