test_programs += {'matrix': {'sources': files('bands.cpp', 'kernels.cpp', 'operators.cpp'), 'dependencies': eigen_dep}}
