test_programs += {'backend': {'sources': files('jobs.cpp', 'lower.cpp'), 'reference': true}}
