test_programs += {
  'backend': {'sources': files('generate.cpp', 'jobs.cpp', 'kernels.cpp', 'lower.cpp'), 'reference': true},
}
