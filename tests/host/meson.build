test_programs += {'host': {'sources': files('calls.cpp', 'designs.cpp', 'eigen.cpp')}}
