#include "expr/formulas.hpp"

#include <steel_intrinsics.h>
#include <steel/kernels/formulas.hpp>

#include <algorithm>
#include <string_view>

namespace libsteel::api::expr::detail {

void apply_formula(const char* name, float* values, std::ptrdiff_t count) {
  using namespace steel_kernels;
  const auto apply = [&](std::string_view own, auto function) {
    for (std::ptrdiff_t first = 0; own == name && first < count; first += lanes) {
      alignas(aie::vector_decl_align) float part[lanes] = {};
      const auto size = std::min<std::ptrdiff_t>(lanes, count - first);
      std::copy_n(values + first, size, part);
      aie::store_v(part, function(aie::load_v<lanes>(part)));
      std::copy_n(part, size, values + first);
    }
  };
  apply("relu", [](const Floats& x) { return formula::relu(x); });
  apply("sigmoid", [](const Floats& x) { return formula::sigmoid(x); });
  apply("silu", [](const Floats& x) { return formula::silu(x); });
  apply("gelu", [](const Floats& x) { return formula::gelu(x); });
}

}  // namespace libsteel::api::expr::detail
