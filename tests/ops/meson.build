test_programs += {'ops': {'sources': files('kernels.cpp')}}
