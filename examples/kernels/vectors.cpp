// Kernels on bfloat16 vectors, for several examples. Each count is a multiple of `lanes`.
#include <aie_api/aie.hpp>

constexpr int lanes = 32;

extern "C" {

void add_vectors(const bfloat16* x, const bfloat16* y, bfloat16* sum, int32_t count) {
  for (int i = 0; i < count; i += lanes)
    aie::store_v(sum + i, aie::add(aie::load_v<lanes>(x + i), aie::load_v<lanes>(y + i)));
}

void scale_vector(const bfloat16* x, bfloat16* product, float factor, int32_t count) {
  const auto factors = aie::broadcast<bfloat16, lanes>(static_cast<bfloat16>(factor));
  for (int i = 0; i < count; i += lanes)
    aie::store_v(product + i, aie::mul(aie::load_v<lanes>(x + i), factors).to_vector<bfloat16>());
}

void rectify_vector(const bfloat16* x, bfloat16* y, int32_t count) {
  for (int i = 0; i < count; i += lanes)
    aie::store_v(y + i, aie::max(aie::load_v<lanes>(x + i), aie::zeros<bfloat16, lanes>()));
}
}
