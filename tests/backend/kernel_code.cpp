// What steel reads from a kernel's compiled code, and what it makes of that: modes, fit, state and overruns.
#include "backend/binaries.hpp"
#include "backend/cores/build.hpp"
#include "backend/lower.hpp"
#include "support/running.hpp"

#include <steel/ops/kernels.hpp>

#include <filesystem>

namespace libsteel::test {
namespace {

using Tile = Ints<16>;
using TileKernel = Kernel<const Tile, Tile>;

/// One worker that calls each kernel in turn on an input and an output.
template <class In = Tile, class... Kernels>
Image calling(const Kernels&... kernels) {
  return compile(npu2, [&](Program& p) {
    const ObjectFifo<In> in{p, "in"};
    const ObjectFifo<Tile> out{p, "out"};
    const auto body = [&](Core&, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      (kernels(x, y), ...);
      from.release();
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod()};
    fill_and_drain<dynamic>(p, in, out);
  });
}

LoadedDesign load(const Image& image) { return Device::simulator().load(image); }

Words result_of(const Image& image, const Words& input) {
  Words output(input.size());
  load(image)(input, output);
  return output;
}

constexpr KernelSource rounding = source_text(R"(
  #include <aie_api/aie.hpp>
  using Sum = aie::accum<acc32, 16>;
  __attribute__((noinline)) static void shift(const int* x, int* y) { aie::store_v(y, aie::downshift(aie::load_v<16>(x), 4)); }
  extern "C" void shifts(const int* x, int* y) { shift(x, y); }
  extern "C" void narrows_float(const int* x, int* y) {
    const aie::accum<accfloat, 16> sum(aie::broadcast<float, 16>(float(x[0])));
    y[1] = int(float(sum.to_vector<bfloat16>().get(0)));
  }
  extern "C" void narrows_without_shift(const int* x, int* y) {
    y[2] = Sum(aie::load_v<16>(x)).to_vector<int8>(0).get(0);
    y[3] = int(get_rnd());
  }
  extern "C" void changes_modes(const int*, int*) {
    aie::set_rounding(aie::rounding_mode::ceil);
    aie::set_saturation(aie::saturation_mode::saturate);
  })");
constexpr TileKernel shifts{"shifts", rounding}, narrows_float{"narrows_float", rounding},
    narrows_without_shift{"narrows_without_shift", rounding}, changes_modes{"changes_modes", rounding};

TEST_CASE("a kernel that rounds integers starts in floor, any other in nearest even, whatever ran before") {
  const Words got =
      result_of(calling(changes_modes, shifts, changes_modes, narrows_float, changes_modes, narrows_without_shift),
                Words(16, 527));
  CHECK(got[0] == 32);   // 32.94
  CHECK(got[1] == 528);  // bfloat16 has 524 and 528
  CHECK(got[2] == 15);   // wrapped
  CHECK(got[3] == static_cast<int>(Rounding::conv_even));
}

TEST_CASE("a declared mode wins, and a kernel of a released image keeps the modes that it finds") {
  const Words declared =
      result_of(calling(shifts.rounding(Rounding::conv_even), narrows_float.rounding(Rounding::floor)), Words(16, 527));
  CHECK(declared[0] == 33);
  CHECK(declared[1] == 524);
  static_assert(ir::Kernel{}.rounding == Rounding::inherited);
  CHECK(result_of(calling(shifts.rounding(Rounding::inherited)), Words(16, 527))[0] == 33);
  CHECK(result_of(calling(changes_modes, shifts.rounding(Rounding::inherited)), Words(16, 513))[0] == 33);
}

TEST_CASE("an NPU's build makes the same choice, and takes floor for what the host cannot tell") {
  const auto mode_of = [](const TileKernel& kernel) {
    return backend::with_rounding_decided(design_of(calling(kernel))).kernels[0].rounding;
  };
  CHECK(mode_of(shifts) == Rounding::floor);
  CHECK(mode_of(narrows_float) == Rounding::conv_even);
  CHECK(mode_of({"activates", source_text(R"(
    #include <steel/kernels/formulas.hpp>
    extern "C" void activates(const int* x, int* y) {
      aie::store_v((float*)y, steel_kernels::formula::gelu(aie::load_v<16>((const float*)x)));
    })")}) == Rounding::conv_even);
  CHECK(mode_of({"tiles", source_text(R"(
    #include <steel/kernels/activations.hpp>
    extern "C" void tiles(const int* x, int* y) { steel_kernels::gelu<bfloat16, 32>((const bfloat16*)x, (bfloat16*)y); })")}) ==
        Rounding::conv_even);
  CHECK(mode_of({"made", prebuilt({.npu2 = "made.o"})}) == Rounding::floor);
  CHECK(mode_of({"raw", source_text(R"(extern "C" void raw(int*, int*) { only_peano_has_this(); })")}) ==
        Rounding::floor);
}

constexpr KernelSource habits = source_text(R"(
  #include <math.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  #include <aie_api/aie.hpp>
  int big_table[20480] = {1, 2, 3};
  const int small_table[256] = {4, 5, 6};
  extern "C" void grows(const int* x, int* y) { y[0] = int(expf(float(x[0]))); }
  extern "C" void floors(const int* x, int* y) { y[0] = int(floorf(x[0] / 3.0F) * 2); }
  extern "C" void allocates(const int* x, int* y) { int* volatile more = new int[x[0]]; y[0] = *more; }
  extern "C" void is_fine(const int* x, int* y) {
    if (x[0] == 12345) printf("%d\n", x[1]);
    memcpy(y, x, 4 * (x[0] & 15));
    y[0] = small_table[x[0] & 255] + int(aie::invsqrt(aie::broadcast<float, 16>(float(x[0]))).get(0));
  }
  extern "C" void looks_up(const int* x, int* y) { y[0] = big_table[x[0]]; }
  __attribute__((noinline)) static int pile(const int* x) { volatile int frame[20480]; frame[x[0]] = 1; return frame[x[1]]; }
  extern "C" void piles(const int* x, int* y) { y[0] = pile(x) + 1; }
  extern "C" void counts(const int*, int* y) { static int calls; y[0] = ++calls; }
  extern "C" void writes_at(const int* x, int* y) { y[x[0]] = 1; }
  extern "C" void reads_at(const int* x, int* y) { y[0] = x[x[0]]; })");

TEST_CASE("the simulator refuses a kernel that calls what a core lacks, but not its neighbours in the file") {
  CHECK_ERROR(load(calling(TileKernel{"grows", habits})), "kernel 'grows' calls 'expf'");
  CHECK_ERROR(load(calling(TileKernel{"floors", habits})), "kernel 'floors' calls 'floorf'");
  CHECK_ERROR(load(calling(TileKernel{"allocates", habits})), "kernel 'allocates' calls 'operator new[]");
  CHECK(result_of(calling(TileKernel{"is_fine", habits}), Words(16, 1))[0] == 6);
  CHECK(result_of(calling(TileKernel{"grows", habits}.simulator_only()), Words(16, 2))[0] == 7);
}

TEST_CASE("the simulator refuses static data or a stack that cannot fit a core") {
  CHECK_ERROR(load(calling(TileKernel{"looks_up", habits})), "0 of stack and 81920 of static data, but its core has");
  CHECK_ERROR(load(calling(TileKernel{"piles", habits})), "of stack and 0 of static data, but its core has");
  CHECK(result_of(calling(TileKernel{"looks_up", habits}.simulator_only()), Words(16, 2))[0] == 3);
}

TEST_CASE("a kernel that leaves its object is caught by default, in whichever call it does so") {
  const LoadedDesign writes = load(calling(TileKernel{"writes_at", habits})),
                     reads = load(calling(TileKernel{"reads_at", habits}));
  const auto last_at = [](int index) {
    Words input(16 * 100, 0);
    input[16 * 99] = index;
    return input;
  };
  Words output(16 * 100);
  CHECK_ERROR(writes(last_at(16), output), "writes byte 64 of an object of fifo 'out', which has 64 bytes");
  CHECK_ERROR(writes(last_at(-1), output), "writes byte -4 of an object of fifo 'out'");
  CHECK_ERROR(writes(last_at(5000), output), "reads or writes byte 20000 of an object of fifo 'out'");
  CHECK_ERROR(reads(last_at(64), output), "reads or writes byte 256 of an object of fifo 'in'");
  CHECK(error_of([&] { writes(last_at(15), output); }) == "");
}

TEST_CASE("a stock kernel's output may not be one of its inputs") {
  using Halves = Array<bfloat16, 1024>;
  const auto design = [](int output) {
    return [output](Program& p) {
      const ObjectFifo<Halves> in{p, "in"}, out{p, "out"};
      const auto body = [output](Core&, auto from, auto to, auto scratch) {
        kernels::add<bfloat16>(from.acquire(), from.acquire(), scratch);
        kernels::add<bfloat16>(from.acquire(), scratch,
                               output == 0   ? from.acquire()
                               : output == 1 ? scratch
                                             : to.acquire());
        to.acquire();
        from.release();
        to.release();
      };
      Worker{p, "A", body, in.cons(), out.prod(), Buffer<Halves>{p, "scratch"}};
      fill_and_drain<1024>(p, in, out);
    };
  };
  CHECK_ERROR(compile(npu2, design(0)), "passes one object as arguments 1 and 3 of kernel 'steel_add_bfloat16_1024'");
  CHECK_ERROR(compile(npu2, design(1)), "passes one object as arguments 2 and 3");
  CHECK(unproved(compile(npu2, design(2))) == "");
}

TEST_CASE("a header that comes to hide another is noticed") {
  const TemporaryFolder folder;
  std::filesystem::create_directories(folder / "first/sub");
  std::filesystem::create_directories(folder / "second/sub");
  write_text(folder / "second/sub/gain.h", "#define GAIN 1\n");
  write_text(folder / "k.cc", "#include \"sub/gain.h\"\nextern \"C\" void k(const int*, int* y) { y[0] = GAIN; }\n");
  const std::string file = folder / "k.cc", first = folder / "first", second = folder / "second";
  const Image image = calling(TileKernel{"k", source_file(file).include(first).include(second)});
  CHECK(result_of(image, Words(16))[0] == 1);
  write_text(folder / "first/sub/gain.h", "#define GAIN 2\n");
  CHECK(result_of(image, Words(16))[0] == 2);
  std::filesystem::create_directory(folder / "sub");
  write_text(folder / "sub/gain.h", "#define GAIN 3\n");
  CHECK(result_of(image, Words(16))[0] == 3);
}

TEST_CASE("a kernel keeps state if it has static data that can change") {
  const auto keeps_state = [](const char* name) {
    return backend::build_stand_ins(design_of(calling(TileKernel{name, habits}))).keep_state;
  };
  CHECK(keeps_state("counts"));
  CHECK(!keeps_state("is_fine"));
}

TEST_CASE("variables, buffers and fifos carry state unless each pass starts by overwriting them") {
  const TileKernel copy{"is_fine", habits};
  const auto carries_state = [&](const auto& work, bool initial = false, bool stateless = false) {
    return backend::carries_state(design_of(compile(npu2, [&](Program& p) {
      const ObjectFifo<Tile> in{p, "in"}, out{p, "out"};
      const Buffer<Tile> buffer{p, "buffer"};
      if (initial) buffer.initial(Words(16));
      const Parameter<int> first{p, "first"};
      const auto body = [&](Core& core, auto from, auto to, auto memory, auto flag) {
        auto calls = core.var(0);
        for (auto _ : core.forever()) {
          auto x = from.acquire();
          work(core, x, memory, flag, calls);
          copy(memory, to.acquire());
          from.release();
          to.release();
        }
      };
      const auto worker = Worker{p, "A", body, in.cons(), out.prod(), buffer, first};
      if (stateless) worker.stateless();
      Runtime{p, [&](In<Tile> a, Out<Tile> c) { first.set(1), in.fill(a), out.drain(c); }};
    })));
  };
  const auto overwrites = [&](Core&, auto x, auto memory, auto, auto&) { copy(x, memory); };
  const auto loads_if_told = [&](Core& core, auto x, auto memory, auto flag, auto&) {
    core.when(flag > 0, [&] { copy(x, memory); });
  };
  CHECK(!carries_state(overwrites));
  CHECK(!carries_state([](auto&&...) {}, true));
  CHECK(carries_state(overwrites, true));
  CHECK(carries_state(loads_if_told));
  CHECK(!carries_state(loads_if_told, false, true));
  CHECK(carries_state([](Core&, auto x, auto memory, auto, auto&) { memory[0] += x[0]; }));
  CHECK(carries_state([](Core&, auto x, auto, auto, auto& calls) { x[0] = ++calls; }));
}

}  // namespace
}  // namespace libsteel::test
