#include "designs.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/format.hpp>
#include <steel/host/device.hpp>
#include <steel/host/files.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>
#include <thread>

namespace libsteel {
namespace {

using test::counting;
using test::Ints;

struct Movers {
  Device device = Device::open();
  LoadedDesign run = device.load(test::movers());
};

TEST_CASE_FIXTURE(Movers, "any contiguous container is a flat tensor") {
  const Ints a = counting(48);
  std::array<int, 48> b{};
  int c[48] = {};
  Ints d(50);
  run(a, b);
  run["cube"](b, c);
  run["rows"](std::span<const int>(c), std::span(d).subspan(1, 48));
  CHECK(Ints(d.begin() + 1, d.end() - 1) == a);
  CHECK(d.front() + d.back() == 0);
}

TEST_CASE_FIXTURE(Movers, "arguments that do not fit are refused before anything moves") {
  const Ints a = counting(48);
  Ints c(48), small(40);
  CHECK_ERROR(run(a), "the design takes 2 arguments, but was given 1");
  CHECK_ERROR(run(small, c), "argument 1 must have shape 6 x 8, but has 40 elements");
  CHECK_ERROR(run["rows"](Ints(41), c), "argument 1 of sequence 'rows' must have shape any x 8, but has 41 elements");
  CHECK_ERROR(run(device.tensor<int>({8, 6}), c), "must have shape 6 x 8, but has shape 8 x 6");
  CHECK_ERROR(run(std::vector<unsigned>(48), c), "argument 1 must hold int32, but holds uint32");
  CHECK_ERROR(run(c, a), "argument 2 is an output, but what was passed is const");
  CHECK_ERROR(run(3, c), "argument 1 must be a tensor of int32, not a number");
  CHECK_ERROR(run["both"](a, c), "which a count of elements does not decide");
  CHECK_ERROR(run["twice"](counting(24), std::span(c).first(24), std::span(c).subspan(23, 24)), "share memory");
  CHECK_THROWS_AS(run["flat"](a, small), Error);
  CHECK(c == Ints(48));
  CHECK(small == Ints(40));
}

TEST_CASE_FIXTURE(Movers, "accepts answers for arguments and for shapes") {
  Ints c(16);
  CHECK(run["flat"].accepts(counting(16), c));
  CHECK(c == Ints(16));
  CHECK(!run.accepts(counting(16), c));
  CHECK(run["rows"].accepts({{5, 8}, {5, 8}}));
  CHECK(!run["rows"].accepts({{5, 8}, {4, 8}}));
  CHECK(!run["rows"].accepts({{-1, 8}, {-1, 8}}));
  CHECK(!run["flat"].accepts({12, 12}));
  CHECK(!run.accepts({48, 48, 48}));
}

TEST_CASE_FIXTURE(Movers, "an input may be the output too") {
  Ints both = counting(48), expected = both;
  std::rotate(expected.begin(), expected.begin() + 24, expected.end());
  run["swap"](both, both);
  CHECK(both == expected);
}

TEST_CASE_FIXTURE(Movers, "more shapes than are kept, from several threads") {
  std::array<int, 3> wrong{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(wrong.size());
    for (int thread = 0; thread < 3; ++thread)
      threads.emplace_back([&, thread, flat = run["flat"]] {
        for (int call = 0; call < 400; ++call) {
          const Ints a = counting(8 * (1 + (call * 3 + thread) % 300), call);
          Ints c(a.size());
          flat(a, c);
          wrong[thread] += c == a ? 0 : 1;
        }
      });
  }
  CHECK(wrong == std::array<int, 3>{});
}

TEST_CASE("a tensor starts zeroed and aligned, and outlives its device") {
  Tensor<int> a = Device::open().tensor<int>({6, 8});
  CHECK(reinterpret_cast<std::uintptr_t>(a.data()) % 64 == 0);
  CHECK(Ints(a.begin(), a.end()) == Ints(48));
  std::iota(a.begin(), a.end(), 1);
  const Device device = Device::open();
  Tensor<int> c = device.tensor<int>({6, 8});
  device.load(test::movers())["both"](std::as_const(a), c);
  CHECK(Ints(c.begin(), c.end()) == counting(48));

  CHECK_ERROR(device.tensor<int>({3, -1}), "cannot have the extent -1");
  CHECK_ERROR(device.tensor<int>({1LL << 40, 1LL << 40}), "larger than a device can address");
}

TEST_CASE("a sound design passes the checking mode") {
  const Device device = Device::simulator(npu2, {.checking = true});
  const LoadedDesign workers = device.load(test::workers());
  const Ints a = counting(64);
  Ints c(64);
  for (const int factor : {3, 5}) {
    workers["scale"](a, factor, c);
    CHECK(c.back() == 64 * factor);
  }
  c.resize(48);
  device.load(test::movers())(counting(48), c);
  CHECK(c == counting(48));
  CHECK_ERROR(Device::simulator(npu2, {.time_limit = 0}), "time limit must be positive");
}

TEST_CASE("numbers reach workers, if they fit their type") {
  const LoadedDesign run = Device::open().load(test::workers());
  const Ints a = counting(64);
  Ints c(64);
  for (const long factor : {3, -32768, 3}) {
    run["scale"](a, factor, c);
    CHECK(c.back() == 64 * factor);
  }
  std::vector<float> x(64, 1), y(64);
  run["shift"](x, 0.25, y);
  CHECK(y.back() == 1.25F);
  run["shift"](x, -3, y);
  CHECK(y.back() == -2);

  CHECK(run["scale"].accepts({64, 7, 64}));
  CHECK_ERROR(run["scale"](a, 32768, c), "argument 2 of sequence 'scale' is 32768, which does not fit its type, int16");
  CHECK_ERROR(run["scale"](a, 1.5, c), "must be an integer (int16)");
  CHECK_ERROR(run["scale"](a, a, c), "must be a number (int16), not a tensor");
}

TEST_CASE("a failed call names its worker and the kernel's own line, and the next call is right") {
  const auto [image, line] = test::summer();
  const LoadedDesign run = Device::simulator(npu1).load(image);
  float total[1] = {};
  const std::string message = test::error_of([&] { run(std::vector(8, bfloat16(-1.0F)), total); });
  CHECK_CONTAINS(message, "worker 'adder'");
  CHECK_CONTAINS(message, fmt::format("faults on line {}", line));
  run(std::vector(8, bfloat16(1.5F)), total);
  CHECK(total[0] == 12);
}

TEST_CASE("a device loads the design that was compiled for it") {
  const Image old = test::two_names(npu1);
  if (const Device device = Device::open(); device.is_simulator()) CHECK(device.load(old).target() == npu1);
  CHECK_ERROR(Device::simulator(npu2).load(old), "the image was compiled for npu1, but the device is npu2");
  CHECK_ERROR(Device::simulator(npu1.narrowed(2)).load(old), "but the device is npu1_2col");
  CHECK_ERROR(Device::simulator(npu1.narrowed(5)), "there is no target npu1_5col");

  const LoadedDesign run = Device::simulator().load(test::two_names(npu2.narrowed(1)));
  CHECK_ERROR(run(Ints(8), Ints(8)), "name one of the design's sequences");
  CHECK_ERROR(run["c"], "the design has no sequence 'c'; it has 'a', 'b'");
}

TEST_CASE("an image is saved whole or not at all") {
  const test::TemporaryFolder folder;
  const std::filesystem::path path = folder / "it's \"here\".steel";
  save(test::workers(), path);
  std::filesystem::create_symlink(path, folder / "link");
  save(test::movers(), folder / "link");
  CHECK(std::ranges::equal(load_image(path).bytes(), test::movers().bytes()));

  std::filesystem::create_directory(folder / "folder");
  CHECK_ERROR(save(test::movers(), folder / "folder"), "cannot write '" + folder / "folder");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 3);
  CHECK_ERROR(load_image(folder / "none"), "cannot read '" + folder / "none");
  CHECK_ERROR(load_image(folder / "folder"), "cannot read");
  std::filesystem::resize_file(path, 50);
  CHECK_ERROR(load_image(path), "cannot load '" + path.native());
}

TEST_CASE("the public types format with fmt") {
  const Device device = Device::simulator(npu1);
  CHECK(fmt::format("{:>10}|{}|{}", npu2.narrowed(3), Coord{1, 2}, device) == " npu2_3col|(1,2)|simulator (npu1)");
  CHECK(fmt::format("{:.2f} {}", bfloat16(1.5F), StaticImage<3>{}) == "1.50 image of 3 bytes");
  CHECK(fmt::format("{}", test::movers()) == fmt::format("image of {} bytes", test::movers().bytes().size()));
  CHECK(fmt::format("{}", TensorAccessPattern<Array<int, 64>>{4, {2, 8}, {16, 1}}) == "{4, {2, 8}, {16, 1}}");

  Tensor<std::int8_t> small = device.tensor<std::int8_t>({2, 2});
  small[3] = -65;
  CHECK(fmt::format("{}", small) == "int8[2 x 2] {0, 0, 0, -65}");
  CHECK(fmt::format("{}", device.tensor<bfloat16>(17)).ends_with("0, ...}"));
}

TEST_CASE("STEEL_DEVICE can name the simulator's target, and a folder in STEEL_SAVE gets every image") {
  const test::TemporaryFolder folder;
  const test::Setting save("STEEL_SAVE", folder.path());
  for (const auto& [choice, target] : {std::pair{"simulator:npu1", npu1}, std::pair{"simulator:npu2", npu2}}) {
    const test::Setting setting("STEEL_DEVICE", choice);
    const Device device = Device::open();
    CHECK((device.is_simulator() && device.target() == target));
    (void)device.load(test::two_names(target));
  }
  CHECK(Device::simulator(npu1).load(load_image(folder / "1.steel")).target().generation == Generation::npu1);
  CHECK(Device::simulator(npu2).load(load_image(folder / "2.steel")).target().generation == Generation::npu2);
}

}  // namespace
}  // namespace libsteel
