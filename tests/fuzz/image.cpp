#include "backend/cores/generate.hpp"
#include "backend/lower.hpp"
#include "formats/bytes.hpp"
#include "formats/read_image.hpp"
#include "fuzz.hpp"
#include "runtime/schedule/planner.hpp"

#include <steel/image/schema.hpp>

using namespace libsteel;

// The length and the checksum are put right, or hardly any input would get past them.
void fuzz(std::span<const std::uint8_t> bytes) {
  formats::Record image;
  image.put(0, bytes);
  if (bytes.size() >= codec::header_bytes) {
    image.word(codec::header_bytes - 8, bytes.size());
    image.word(codec::header_bytes - 4,
               codec::checksum(bytes.data() + codec::header_bytes, bytes.data() + bytes.size()));
  }
  for (const ir::Design& design : formats::read_image(image.bytes)) {
    for (int program = 0; program < design.programs.size(); ++program) backend::generate_core(design, program);
    formats::write_xclbin(backend::make_xclbin(design));
    for (int sequence = 0; sequence < design.sequences.size(); ++sequence) {
      ir::Shapes shapes;
      for (const ir::Argument& argument : design.sequences[sequence].arguments) {
        if (argument.access == ir::Access::scratch) continue;
        shapes.push(argument.shape);
        for (std::int64_t& extent : shapes.back()) extent = extent == ir::dynamic_extent ? 3 : extent;
      }
      backend::make_instructions(design, host::plan_call(design, sequence, shapes));
    }
  }
}
