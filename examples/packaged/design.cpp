// The half that runs at build time: it saves a design's image, of which `steel build` makes a package.
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

using Whole = Array<std::int32_t, dynamic>;
using Chunk = Array<std::int32_t, 64>;

constexpr Kernel<const Chunk, Chunk> square{"square", source_text(R"(
  #include <aie_api/aie.hpp>
  extern "C" void square(const int32_t* x, int32_t* y) {
    for (int at = 0; at < 64; at += 16) {
      const auto lanes = aie::load_v<16>(x + at);
      aie::store_v(y + at, aie::mul(lanes, lanes).to_vector<int32_t>(0));
    }
  }
)")};

constexpr auto design(Program& p) {
  ObjectFifo<Chunk> source{p, "source"}, sink{p, "sink"};

  auto body = [](Core&, auto from, auto to) {
    auto x = from.acquire();
    square(x, to.acquire());
    from.release();
    to.release();
  };
  Worker{p, "square", body, source.cons(), sink.prod()};

  return Runtime{p, [&](In<Whole> x, Out<Whole> y) {
                   source.fill(x);
                   sink.drain(y);
                 }};
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  save(compile({npu1, npu2}, design), argv[1]);
}
