#include "backend/binaries.hpp"
#include "tools/cli/listing.hpp"

namespace libsteel::cli {

void list(Listing& out, const backend::Contents& contents) {
  if (!contents.parts.empty()) out.line(0, "package: {} parts", contents.parts.size());
  for (const formats::Part& part : contents.parts) {
    const std::string target =
        part.design < contents.designs.size() ? spell(contents.designs[part.design].target) : "?";
    if (part.kind == formats::PartKind::image)
      out.line(1, "image: {} bytes", part.content.size());
    else if (part.kind == formats::PartKind::xclbin)
      out.line(1, "xclbin for {}: {} bytes", target, part.content.size());
    else
      out.line(1, "program {} of {} for the simulator, on cpu {}: {} bytes", part.program, target,
               part.cpu.empty() ? "any" : part.cpu, part.content.size());
  }
  for (const ir::Design& design : contents.designs) list(out, design);
}

}  // namespace libsteel::cli
