#include "backend/cores/pack.hpp"

#include "backend/binaries.hpp"
#include "backend/cores/build.hpp"
#include "base/disk.hpp"
#include "formats/read_image.hpp"

#include <steel/aie/steel_core_abi.h>

#include <list>

namespace libsteel::backend {

std::vector<std::uint8_t> build_package(std::span<const std::uint8_t> image, const PackOptions& options) {
  using formats::PartKind;
  const std::vector<ir::Design> designs = formats::read_image(image);
  std::list<std::string> contents;
  const auto keep = [&](std::string_view content) { return as_bytes(contents.emplace_back(content)); };

  std::vector<formats::Part> parts{{PartKind::image, image}};
  for (std::uint32_t index = 0; index < designs.size(); ++index) {
    bool keeps_state = false;
    if (options.npu) {
      const WholeXclbin xclbin = Binaries(designs[index]).xclbin();
      parts.push_back({PartKind::xclbin, keep(as_text(xclbin.bytes)), index});
      keeps_state = xclbin.keeps_state;
    }
    for (const std::string& cpu : options.cpus) {
      const CoreBinaries cores = build_stand_ins(designs[index], cpu);
      for (std::uint32_t program = 0; const std::string& core : cores.files)
        parts.push_back({PartKind::simulator_core, keep(core), index, program++, sizeof(SteelCoreServices), cpu});
      keeps_state = keeps_state || cores.keep_state;
    }
    if (keeps_state) parts.push_back({PartKind::kernel_state, {}, index});
  }
  return formats::write_package(parts);
}

}  // namespace libsteel::backend
