#include "backend/cores/pack.hpp"

#include "backend/binaries.hpp"
#include "backend/cores/build.hpp"
#include "backend/designs.hpp"
#include "backend/disk.hpp"

#include <steel/aie/steel_core_abi.h>

#include <list>

namespace steel::backend {

std::vector<std::uint8_t> build_package(std::span<const std::uint8_t> image, const PackOptions& options) {
  using formats::PartKind;
  const std::vector<ir::Design> designs = read_image(image);
  std::list<std::string> contents;
  const auto keep = [&](std::string_view content) { return as_bytes(contents.emplace_back(content)); };

  std::vector<formats::Part> parts{{PartKind::image, image}};
  for (std::uint32_t index = 0; index < designs.size(); ++index) {
    if (options.npu) parts.push_back({PartKind::xclbin, keep(as_text(Binaries(designs[index]).xclbin())), index});
    for (const std::string& cpu : options.cpus)
      for (std::uint32_t program = 0; const std::string& core : build_stand_ins(designs[index], cpu))
        parts.push_back({PartKind::simulator_core, keep(core), index, program++, sizeof(SteelCoreServices), cpu});
  }
  return formats::write_package(parts);
}

}  // namespace steel::backend
