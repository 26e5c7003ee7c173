// The kernel of scale.cpp, which meson.build turns into an archive beforehand.
#include <aie_api/aie.hpp>

extern "C" void times_integer(const bfloat16* x, bfloat16* product, const int32_t* factor, int32_t count) {
  const auto factors = aie::broadcast<bfloat16, 32>(static_cast<bfloat16>(static_cast<float>(*factor)));
  for (int i = 0; i < count; i += 32)
    aie::store_v(product + i, aie::mul(aie::load_v<32>(x + i), factors).to_vector<bfloat16>());
}
