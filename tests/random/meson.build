test_programs += {'random': {'sources': files('designs.cpp', 'evaluate.cpp', 'generate.cpp', 'pipelines.cpp')}}
