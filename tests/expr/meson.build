test_programs += {'expr': {'sources': files('expressions.cpp')}}
