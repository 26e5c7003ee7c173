// The image format: old files open, and damaged ones are refused.
#include "backend/lower.hpp"
#include "formats/read_image.hpp"
#include "runtime/schedule/planner.hpp"
#include "support/damage.hpp"
#include "support/running.hpp"

namespace steel::test {
namespace {

using File = std::vector<std::uint8_t>;

/// Never made anew: it is what a released steel wrote. For each row of 64, it multiplies even elements by 2 and odd
/// ones by 3, adds its scalar, and transposes the row as 8 x 8.
const std::string saved = STEEL_COMPILER_TESTS "/version_1.steel";

TEST_CASE("an image of format version 1 opens and runs") {
  for (const Target target : {npu1, npu2}) {
    const LoadedDesign run = Device::simulator(target).load(load_image(saved));
    const Words x = numbers(3 * 64);
    Words y(x.size()), expected(x.size());
    run(x, y, 5);
    for (std::size_t i = 0; i < x.size(); ++i)
      expected[i / 64 * 64 + i % 8 * 8 + i / 8 % 8] = x[i] * (i % 2 == 0 ? 2 : 3) + 5;
    CHECK((y == expected));
    CHECK_ERROR(run(x, y, 0), "n is positive");
  }
}

TEST_CASE("what is read is written again as it was") {
  const Image image = compile({npu1, npu2}, [](Program& p) {
    const Copier<Ints<256>> base{p};
    fill_and_drain<1024>(p, base.in, base.out);
  });
  codec::Writer writer;
  for (const ir::Design& design : formats::read_image(image.bytes())) writer.add(design);
  const Image again{writer.finish()};
  CHECK((File(again.bytes().begin(), again.bytes().end()) == File(image.bytes().begin(), image.bytes().end())));
}

TEST_CASE("a remainder of floats, which no core could link, is refused") {
  ir::Design design = design_of(compile(npu2, [](Program& p) {
    const ObjectFifo<Array<float, 2>> in{p, "in"};
    const auto body = [](Core&, auto from) {
      auto x = from.acquire();
      x[0] = x[0] / x[1];
      from.release();
    };
    Worker{p, "divide", body, in.cons()};
    Runtime{p, [&](In<Array<float, 2>> x) { in.fill(x); }};
  }));
  std::ranges::find(design.programs[0].ops, ir::Opcode::divide, &ir::Op::code)->code = ir::Opcode::remainder;
  codec::Writer writer;
  writer.add(design);
  CHECK_ERROR(design_of(Image{writer.finish()}), "a remainder of real numbers");
}

TEST_CASE("every truncation and every changed byte is refused with its cause") {
  const File whole = read_file(saved);
  for (std::size_t size = 0; size < whole.size(); ++size)
    CHECK_ERROR(formats::read_image(Bytes{whole}.first(size)), "truncated");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    File changed = whole;
    changed[at] ^= 0x10;
    CHECK_ERROR(formats::read_image(changed), at < 8    ? "not a steel image"
                                              : at < 12 ? "format version"
                                              : at < 16 ? "its header says"
                                                        : "checksum");
  }
}

TEST_CASE("damage under a right checksum is refused, or harmless") {
  const File whole = read_file(saved);
  std::mt19937 random{3};
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    File changed = damaged(whole, random);
    const std::uint32_t sum = codec::checksum(changed.data() + codec::header_bytes, changed.data() + changed.size());
    for (unsigned byte = 0; byte < 4; ++byte)
      changed[codec::header_bytes - 4 + byte] = static_cast<std::uint8_t>(sum >> 8 * byte);
    const std::string error = error_of([&] {
      for (const ir::Design& design : formats::read_image(changed)) {
        (void)backend::make_xclbin(design);
        if (!design.sequences.empty())
          (void)backend::make_instructions(design, host::plan_call(design, 0, {{3, 64}, {3, 64}, {1}}));
      }
    });
    refused += error.empty() ? 0 : 1;
  }
  CHECK(refused > 1500);
}

}  // namespace
}  // namespace steel::test
