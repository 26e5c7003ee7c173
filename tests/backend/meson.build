test_programs += {
  'backend': {'sources': files('jobs.cpp', 'kernels.cpp', 'lower.cpp'), 'reference': true},
}
