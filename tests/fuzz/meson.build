foreach reader : ['image', 'instructions', 'xclbin']
  executable('fuzz_' + reader, reader + '.cpp', include_directories: private_includes, link_args: '-fsanitize=fuzzer',
             dependencies: steel_dep)
endforeach
