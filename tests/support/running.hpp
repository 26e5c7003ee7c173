#pragma once

#include "formats/read_image.hpp"
#include "support/designs.hpp"
#include "support/support.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace libsteel::test {

using Words = std::vector<std::int32_t>;

/// Different numbers, none of them zero, and others for each `seed`.
template <class T = std::int32_t>
std::vector<T> numbers(std::size_t count, int seed = 0) {
  std::vector<T> all(count);
  for (std::size_t i = 0; i < count; ++i) all[i] = static_cast<T>(7 * i + 1 + 1000 * static_cast<std::size_t>(seed));
  return all;
}

/// The elements that a pattern visits, in order.
template <class T, class A>
std::vector<T> visited(const std::vector<T>& all, const TensorAccessPattern<A>& pattern) {
  std::vector<T> some;
  for (const std::int64_t position : pattern.positions()) some.push_back(all[static_cast<std::size_t>(position)]);
  return some;
}

inline ir::Design design_of(const CompiledImage auto& image) { return formats::read_image(image.bytes())[0]; }

/// Everything that the checker left unproved, as one text.
inline std::string unproved(const Image& image) {
  std::string all;
  for (const std::string& claim : steel::unproved(image)) all += claim + "\n";
  return all;
}

/// Loads an image, which must be proved, on the simulator in its checking mode.
inline LoadedDesign load_proved(const Image& image) {
  CHECK(unproved(image) == "");
  return Device::simulator(design_of(image).target, {.checking = true}).load(image);
}

/// Calls a design of one input and one output twice, and compares each output with `expected(input)`.
template <class T = std::int32_t>
void check_calls(const Image& image, std::size_t inputs, const auto& expected) {
  const LoadedDesign run = load_proved(image);
  for (const int seed : {0, 1}) {
    const std::vector<T> input = numbers<T>(inputs, seed), wanted = expected(input);
    std::vector<T> output(wanted.size());
    run(input, output);
    CHECK((output == wanted));
  }
}

inline constexpr auto unchanged = [](const auto& input) { return input; };

}  // namespace libsteel::test
