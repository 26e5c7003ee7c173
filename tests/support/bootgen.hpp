#pragma once

#include "support/process.hpp"
#include "support/support.hpp"

namespace libsteel::test {

/// The PDI that AMD's bootgen makes from a CDO.
inline std::vector<std::uint8_t> bootgen(std::span<const std::uint8_t> cdo) {
  const TemporaryFolder folder;
  write_file(folder / "in.cdo", cdo);
  write_text(folder / "in.bif",
             "all: { id_code = 0x14ca8093 extended_id_code = 0x01\n"
             "  image { name = aie_image, id = 0x1c000000 { type = cdo file = in.cdo } } }\n");
  const auto outcome = run_program({"bootgen", "-arch", "versal", "-image", "in.bif", "-o", "out.pdi"}, folder.path());
  REQUIRE_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
  return read_file(folder / "out.pdi");
}

}  // namespace libsteel::test
