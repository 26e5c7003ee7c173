// A kernel file as an ordinary program.
#include <aie_api/aie.hpp>

int main() {
  alignas(64) int32_t sums[16] = {};
  aie::store_v(sums, aie::add(aie::broadcast<int32_t, 16>(3), aie::broadcast<int32_t, 16>(4)));
  return sums[15] == 7 ? 0 : 1;
}
