test_programs += {'timing': {'sources': files('habits.cpp', 'model.cpp', 'trace.cpp', 'usage.cpp'), 'suite': 'sweeps',
                             'reference': true, 'dependencies': dependency('nlohmann_json')}}
