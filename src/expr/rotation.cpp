#include <steel/expr/layers.hpp>

#include <cmath>

namespace libsteel::api::expr::detail {

int add_rotation(Module& module, const RopeOptions& options) {
  const int turned = options.turned == 0 ? options.head : options.turned, pairs = turned / 2;
  const auto refuse = [&](const auto&... parts) {
    module.failure(parts...);
    return index_in(module.rotations, Rotation{1, options.pairing, {}});
  };
  if (options.head < 1) return refuse("rope needs the columns of one head, as in {.head = 64}, not ", options.head);
  if (turned < 0 || turned > options.head || turned % 2 != 0)
    return refuse("rope turns pairs of columns, and so cannot turn ", turned, " of a head of ", options.head);
  if (!options.factors.empty() && std::ssize(options.factors) != pairs)
    return refuse("rope needs a factor for each of its ", pairs, " pairs, but has ", std::ssize(options.factors));

  Rotation rotation{options.head, options.pairing, {}};
  for (int pair = 0; pair < pairs; ++pair) {
    const double factor = options.factors.empty() ? 1 : options.factors[pair];
    const double frequency = options.scale / (std::pow(options.base, 2.0 * pair / turned) * factor);
    if (!(options.base > 0) || !(factor > 0) || !std::isfinite(frequency))
      return refuse("rope needs a positive base, positive factors and a finite scale");
    rotation.frequencies.push(frequency);
  }
  return index_in(module.rotations, rotation);
}

}  // namespace libsteel::api::expr::detail
