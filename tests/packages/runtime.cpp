// Links steel-runtime alone, with none of the flags that designs need.
#include <steel/package.hpp>

#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  if (argc != 2 || steel::load_package(argv[1]).bytes().empty()) return 1;
  try {
    (void)steel::Device::simulator();
  } catch (const steel::Error& error) {
    std::puts(error.what());
    return std::string_view(error.what()).starts_with("steel-runtime has no simulator") ? 0 : 1;
  }
  return 1;
}
