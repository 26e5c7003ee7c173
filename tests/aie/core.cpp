#include "fixture.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

using namespace libsteel::test;

namespace {

/// Stands in for the simulator: logs calls, loops the stream and the cascade back, and throws on a fault.
struct FakeCore {
  std::vector<int> log;
  std::vector<uint32_t> stream;
  std::string cascade;

  static FakeCore& of(void* core) { return *static_cast<FakeCore*>(core); }
  static void note(void* core, uint32_t lock, int32_t value) {
    of(core).log.push_back(static_cast<int>(lock));
    of(core).log.push_back(value);
  }

  SteelCoreServices services{
      .core = this,
      .memory = nullptr,
      .acquire = note,
      .release = note,
      .put_stream = [](void* core, uint32_t word, bool last) { of(core).stream.push_back(word * 2 + (last ? 1 : 0)); },
      .get_stream =
          [](void* core, bool* last) {
            const uint32_t entry = of(core).stream.front();
            of(core).stream.erase(of(core).stream.begin());
            *last = entry % 2 == 1;
            return entry / 2;
          },
      .put_cascade = [](void* core, const void* bits) { of(core).cascade.append(static_cast<const char*>(bits), 64); },
      .get_cascade = [](void* core,
                        void* bits) { of(core).cascade.erase(0, of(core).cascade.copy(static_cast<char*>(bits), 64)); },
      .event = [](void* core, uint32_t number) { of(core).log.push_back(static_cast<int>(number)); },
      .fault = [](void*, const char* message) { throw steel::Error(message); },
  };

  FakeCore() { steel_services = &services; }
  FakeCore(const FakeCore&) = delete;
  FakeCore& operator=(const FakeCore&) = delete;
  ~FakeCore() { steel_services = nullptr; }
};

Outcome compile(const TemporaryFolder& folder, const std::string& source, const std::string& flag) {
  write_text(folder / "kernel.cc", "#include <aie_api/aie.hpp>\n" + source);
  return run_program({COMPILER, "-std=c++20", "-I", AIE_ROOT, flag, "kernel.cc"}, folder.path());
}

}  // namespace

TEST_CASE_FIXTURE(FakeCore, "locks and events reach the simulator with the hardware's operands") {
  acquire_greater_equal(48, 2);
  release(49, 1, false);
  release(49, 3);
  event1();
  CHECK((log == std::vector{48, -2, 49, 3, 1}));
}

TEST_CASE_FIXTURE(FakeCore, "streams and the cascade move vectors in order") {
  const auto ramp = vector_of<int32, 32>([](unsigned i) { return i; });
  put_ms(7);
  put_ms(ramp.extract<16>(0), 1);
  bool last = true;
  CHECK((get_ss_int(last) == 7 && !last));
  const v16int32 streamed = get_ss_v16int32(last);
  CHECK_LANES(streamed, i);
  CHECK(last);
  put_mcd(aie::accum<acc32, 32>(ramp));
  const v16int32 first = get_scd_v16int32();
  const v16int32 second = get_scd_v16int32();
  CHECK_LANES(concat(first, second), i);
}

TEST_CASE_FIXTURE(FakeCore, "what the device leaves undefined stops the run") {
  alignas(64) int16 data[64] = {};
  const auto v = aie::load_v<32>(data + 16);
  CHECK_ERROR(aie::load_v<32>(data + 8), "load_v of 64 bytes is misaligned: its address is 16 past a multiple of 32");
  CHECK_ERROR(aie::store_v(data + 1, v), "store_v of 64 bytes is misaligned");
  CHECK_ERROR(*aie::begin_vector<8>(data + 4), "a vector iterator of 16 bytes is misaligned");
  CHECK_ERROR(v.extract<16>(2), "the index of extract is 2, but must be below 2");
  CHECK_ERROR(v[32], "a vector's lane is 32");
  CHECK_ERROR(aie::filter_even(v, 3), "the chunk size of a filter is 3");
  CHECK_ERROR(aie::transpose(v, 4, 4), "32 lanes as a matrix of 4 by 4");
  CHECK_ERROR(aie::load_floor_v<32>(data, 24), "cannot be rounded to 48 bytes");
  CHECK_ERROR(aie::begin_vector_circular<16>(data, 24), "24 elements are not whole vectors of 16");
  alignas(64) cint16 samples[24] = {};
  CHECK_ERROR(aie::fft_dit_r2_stage<8>(samples, samples, 24, 15, 15, false, samples), "a multiple of 16 samples");
  CHECK_ERROR(read_tm(0x1d004), "reads register 0x1d004 of its tile, but steel does not enable");
  CHECK_ERROR(set_rnd(5), "5 is not a rounding mode");
}

TEST_CASE("sizes and functions that the target lacks do not compile") {
  const Outcome outcome = compile(TemporaryFolder(), R"(
      aie::vector<int8, 8> too_short;
      aie::accum<acc32, 24> uneven;
      auto npu2_only = aie::exp2(aie::zeros<float>());
      aie::sliding_mul_ops<16, 4, 1, 2, 1, int16, int16> uneven_steps;
      aie::sliding_mul_ops<8, 3, 1, 1, 1, int32, int32> three_points;)",
                                  "-fsyntax-only");
  CHECK_CONTAINS(outcome.err, "an aie::vector holds a power of two of lanes, and 128 bits or more");
  CHECK_CONTAINS(outcome.err, "an aie::accum holds a power of two of lanes");
  CHECK_CONTAINS(outcome.err, "exp2");
  CHECK_CONTAINS(outcome.err, "as many data within a lane as between lanes");
  CHECK_CONTAINS(outcome.err, "come in fours");
}

TEST_CASE("a loop that multiplies by a widened broadcast gets past the optimiser") {
  const Outcome outcome = compile(TemporaryFolder(), R"(
      void scale(const int32* a, int32* out, int n) {
        auto sum = aie::zeros<int32, 16>();
        for (int i = 0; i < n; i += 16)
          sum = aie::add(sum, aie::mul(aie::load_v<16>(a + i), aie::broadcast<int32, 16>(a[i / 16])).to_vector<int32>());
        aie::store_v(out, sum);
      }
      int main() {})",
                                  "-O2");
  CHECK(outcome.err == "");
}

TEST_CASE("outside the simulator a fault aborts with its message") {
  const TemporaryFolder folder;
  const std::string source = "alignas(64) int data[32]; int main() { event0(); aie::load_v<16>(data + 8); }";
  REQUIRE(compile(folder, source, "-D__AIE_ARCH__=21").status == 0);
  const Outcome outcome = run_program({folder / "a.out"}, folder.path());
  CHECK(outcome.status == 134);
  CHECK_CONTAINS(outcome.err, "its address is 32 past a multiple of 64");
}
