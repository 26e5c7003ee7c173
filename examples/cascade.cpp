// Three cores add three vectors. Partial sums go from core to core over the cascade, and never touch memory.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

constexpr int stages = 3;
using Terms = Array<std::int32_t, stages, 1152>;
using Sum = Array<std::int32_t, 1152>;
using Chunk = Array<std::int32_t, 192>;

constexpr auto source = source_text(R"(
  #include <aie_api/aie.hpp>
  static aie::vector<int32, 16> plus_cascade(const int32* x) {
    return aie::add(aie::load_v<16>(x), aie::vector<int32, 16>(get_scd_v16int32()));
  }
  extern "C" void first(const int32* x) { for (int i = 0; i < COUNT; i += 16) put_mcd(v16int32(aie::load_v<16>(x + i))); }
  extern "C" void middle(const int32* x) { for (int i = 0; i < COUNT; i += 16) put_mcd(v16int32(plus_cascade(x + i))); }
  extern "C" void last(const int32* x, int32* y) { for (int i = 0; i < COUNT; i += 16) aie::store_v(y + i, plus_cascade(x + i)); }
)")
                            .define("COUNT", Chunk::size);

// With the words that each kernel reads and writes declared, the checker can follow the cascade too.
constexpr int words = Chunk::size / 16;
constexpr auto first = Kernel<const Chunk>{"first", source}.cascades(0, words);
constexpr auto middle = Kernel<const Chunk>{"middle", source}.cascades(words, words);
constexpr auto last = Kernel<const Chunk, Chunk>{"last", source}.cascades(words, 0);

constexpr auto design(Program& p) {
  auto terms = object_fifos<Chunk>(p, "terms", stages);
  ObjectFifo<Chunk> sums{p, "sums"};

  auto body = [](Core&, const auto& kernel, auto from, auto... to) {
    auto x = from.acquire();
    kernel(x, to.acquire()...);
    from.release();
    (to.release(), ...);
  };
  const Worker a{p, "first", body, first, terms[0].cons()};
  const Worker b{p, "middle", body, middle, terms[1].cons()};
  const Worker c{p, "last", body, last, terms[2].cons(), sums.prod()};
  CascadeFlow{p, a, b};
  CascadeFlow{p, b, c};

  return Runtime{p, [&](In<Terms> x, Out<Sum> sum) {
                   for (int i = 0; i < stages; ++i) terms[i].fill(x, x.pattern().at(0, i));
                   sums.drain(sum);
                 }};
}

int main() {
  const Eigen::MatrixXi x = Eigen::MatrixXi::Random(stages, Sum::size) / stages;
  Eigen::RowVectorXi sum(Sum::size);
  Device::open().load(compile<design, npu1, npu2>())(x, sum);
  return verdict("cascade", sum == x.colwise().sum());
}
