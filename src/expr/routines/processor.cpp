#include "expr/routines/routines.hpp"

namespace libsteel::api::expr::detail {

std::span<const Routines* const> usable_routines() {
#ifdef __x86_64__
  static constexpr const Routines* all[] = {&routines_v4, &routines_v3, &routines_base};
  __builtin_cpu_init();  // a program may evaluate before `main`
  return std::span{all}.subspan(__builtin_cpu_supports("x86-64-v4") ? 0 : __builtin_cpu_supports("x86-64-v3") ? 1 : 2);
#else
  static constexpr const Routines* all[] = {&routines_base};
  return all;
#endif
}

}  // namespace libsteel::api::expr::detail
