// usage: code_sizes npu1|npu2 IMAGE...
// Builds the cores of the images' designs for that NPU, and prints the most code and static data that one core has.
// For array functions it adds the compiler's estimate of that code, with its margin.
// The status is 2 if there is no compiler for the cores, and 77 if there is nothing to build.
#include "backend/cores/build.hpp"
#include "backend/cores/peano.hpp"
#include "base/disk.hpp"
#include "formats/elf.hpp"

#include <steel/base/error.hpp>
#include <steel/target/tile.hpp>

#include <algorithm>
#include <cstdio>

using namespace libsteel;

namespace {

struct Sizes {
  unsigned long long code = 0, data = 0;
  long long estimate = 0;

  void include(const formats::Elf& core) {
    Sizes own;
    for (const formats::Elf::Segment& segment : core.segments)
      (segment.address < hw::program_bytes ? own.code : own.data) += segment.bytes;
    code = std::max(code, own.code);
    data = std::max(data, own.data);
  }

  void include(const ir::Sequence& sequence) {
    for (const ir::Metadata& entry : sequence.metadata)
      if (entry.key.view() == "program_bytes") estimate = std::max<long long>(estimate, entry.value);
  }
};

/// Of an image or a package.
std::vector<ir::Design> designs_in(const char* file) { return backend::Contents(as_bytes(read_file(file))).designs; }

/// An example may come with an object for the simulator alone.
bool lacks_an_object(const ir::Design& design, const backend::Toolchain& tools) {
  return std::ranges::any_of(design.sources, [&](const ir::Source& source) {
    return source.kind == ir::SourceKind::prebuilt && (source.*tools.prebuilt).empty();
  });
}

}  // namespace

int main(int argc, char** argv) {
  int status = 2;
  try {
    const std::string_view name = argc > 1 ? argv[1] : "";
    if (name != "npu1" && name != "npu2") throw Error{"name npu1 or npu2, and then images"};
    const Generation generation = name == "npu1" ? Generation::npu1 : Generation::npu2;
    const backend::CoreToolchain toolchain = backend::core_toolchain(generation);
    status = 1;

    Sizes most;
    bool built = false;
    for (const char* file : std::span(argv + 2, argv + argc))
      for (const ir::Design& design : designs_in(file)) {
        if (design.target.generation != generation || lacks_an_object(design, toolchain.tools)) continue;
        for (const std::string& core : backend::build_machine_code(design).files)
          most.include(formats::read_elf(as_bytes(core)));
        for (const ir::Sequence& sequence : design.sequences) most.include(sequence);
        built = true;
      }
    if (!built) return 77;
    std::printf("%6llu %6llu", most.code, most.data);
    if (most.estimate > 0) std::printf(" %8lld", most.estimate);
    std::puts("");
    return 0;
  } catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return status;
  }
}
