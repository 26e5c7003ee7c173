foreach reader : ['elf', 'image', 'instructions', 'package', 'xclbin']
  executable('fuzz_' + reader, reader + '.cpp', include_directories: private_includes, link_args: '-fsanitize=fuzzer',
             dependencies: [steel_dep, dependency('libxxhash')])
endforeach
