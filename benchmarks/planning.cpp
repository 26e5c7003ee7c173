// What the host spends on a call of many phases, in the manner of a decoder's token.
#include "support/layers_design.hpp"
#include "table.hpp"

namespace libsteel::bench {
namespace {

void add_rows() {
  add("new_shape/position", {.seconds = 200e-6}, [](Row& row) {
    const test::Layers::On<4> layers{{.phases = 340, .long_phase = 32}};
    const Device on = device();
    const LoadedDesign run = on.load(compile(on.target(), layers));
    const std::int64_t width = layers.width;
    std::int64_t position = 0, cache = layers.cache_size();
    bool accepted = true;
    const auto offer = [&](std::int64_t cache_size) {
      position = (position + 1) % test::Layers::cache_rows;
      accepted = run.accepts({{layers.weights_size()}, {width}, {width}, {cache_size}, {position}}) && accepted;
    };
    offer(cache);
    row.time([&] { offer(layers.cache_size()); }, "planning anew", [&] { offer(++cache); });
    row.check(accepted);
  });
}

const Section section{6, add_rows};

}  // namespace
}  // namespace libsteel::bench
