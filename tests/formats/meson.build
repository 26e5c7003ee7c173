test_programs += {'formats': {'sources': files('instructions.cpp', 'reference.cpp', 'xclbin.cpp'), 'reference': true}}
