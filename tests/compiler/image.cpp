// The image format: old files open, and damaged ones are refused.
#include "backend/lower.hpp"
#include "formats/read_image.hpp"
#include "runtime/schedule/planner.hpp"
#include "support/damage.hpp"
#include "support/running.hpp"

#include <steel/ops/algorithms.hpp>
#include <steel/ops/kernels.hpp>

#include <algorithm>

namespace libsteel::test {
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

constexpr auto adding = transform<kernels::add<std::int32_t, 32>, Array<std::int32_t, 64>>;

/// The image, after a change to each of its designs.
Image changed(Bytes image, const auto& change) {
  codec::Writer writer;
  for (ir::Design& design : formats::read_image(image)) {
    change(design);
    writer.add(design);
  }
  return Image{writer.finish()};
}

TEST_CASE("an image runs the stock kernels that it carries, not the installed ones") {
  const Image image = compile(npu2, adding);
  CHECK(std::ranges::equal(image.bytes(), compile<adding, npu2>().bytes()));
  const Image subtracting = changed(image.bytes(), [](ir::Design& design) {
    CHECK(std::ranges::count(design.headers, base::text("steel/kernels/rows.hpp"), &ir::Header::path) == 0);
    REQUIRE(design.headers[0].path.view() == "steel/kernels/arithmetic.hpp");
    design.headers[0].text = base::text(
        "#include <aie_api/aie.hpp>\nnamespace steel_kernels { template <class T, int N> void add(const T* a, "
        "const T* b, T* y) { for (int i = 0; i < N; ++i) y[i] = a[i] - b[i]; } }");
  });
  const Words a(64, 5), b(64, 3);
  Words y(64);
  Device::simulator(npu2).load(subtracting)(a, b, y);
  CHECK((y == Words(64, 2)));
  Device::simulator(npu2).load(image)(a, b, y);
  CHECK((y == Words(64, 8)));
}

TEST_CASE("an image's headers cannot lie outside their folder") {
  for (const char* path : {"steel/kernels/../../x.hpp", "/tmp/x.hpp", "steel/kernels/", "steel_kernel.cpp"}) {
    const Image image =
        changed(compile(npu2, adding).bytes(), [&](ir::Design& design) { design.headers[0].path = base::text(path); });
    CHECK_ERROR(formats::read_image(image.bytes()), "a header's path");
  }
}

TEST_CASE("an image keeps a sequence's metadata") {
  const LoadedDesign run = Device::simulator(npu1).load(compile(npu1, [](Program& p) {
    ObjectFifo<Ints<256>> in{p, "in"};
    auto out = in.cons().forward();
    Runtime{p, [&](Sequence& host, In<Ints<256>> x, Out<Ints<256>> y) {
              host.metadata("tile", -256);
              in.fill(x);
              out.drain(y);
            }};
  }));
  CHECK(run.metadata("tile") == -256);
  CHECK(run.metadata("other", 7) == 7);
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
    File altered = whole;
    altered[at] ^= 0x10;
    CHECK_ERROR(formats::read_image(altered), at < 8    ? "not a steel image"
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
    File altered = damaged(whole, random);
    const std::uint32_t sum = codec::checksum(altered.data() + codec::header_bytes, altered.data() + altered.size());
    for (unsigned byte = 0; byte < 4; ++byte)
      altered[codec::header_bytes - 4 + byte] = static_cast<std::uint8_t>(sum >> 8 * byte);
    const std::string error = error_of([&] {
      for (const ir::Design& design : formats::read_image(altered)) {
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
}  // namespace libsteel::test
