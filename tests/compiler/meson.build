test_programs += {'compiler': {'sources': files('features.cpp', 'patterns.cpp', 'resources.cpp', 'transfers.cpp')}}
