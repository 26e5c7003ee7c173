test_programs += {'reference': {'sources': files('designs.cpp', 'meaning.cpp'), 'reference': true}}
