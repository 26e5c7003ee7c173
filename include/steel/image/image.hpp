#pragma once

#include <steel/base/vec.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace libsteel::api {

using Bytes = std::span<const std::uint8_t>;

/// A compiled design, for one or more targets.
template <class T>
concept CompiledImage = requires(const T& image) {
  { image.bytes() } -> std::same_as<Bytes>;
};

/// What `compile<design, targets...>()` returns.
template <std::size_t Size>
struct StaticImage {
  std::uint8_t storage[Size];
  Bytes (*finish)(Bytes) = nullptr;

  /// At run time, the first use does what constant evaluation cannot: it adds the stock kernels' source, makes
  /// the costly checks, and compiles an array function. It throws if one of those fails.
  [[nodiscard]] constexpr Bytes bytes() const {
    if (!__builtin_is_constant_evaluated() && finish != nullptr) return finish({storage, Size});
    return {storage, Size};
  }
};

/// What `compile(target, design)` and `load_image` return.
class Image {
 public:
  constexpr explicit Image(base::Vec<std::uint8_t> bytes) : storage_(std::move(bytes)) {}

  [[nodiscard]] constexpr Bytes bytes() const { return {storage_.data(), static_cast<std::size_t>(storage_.size())}; }

 private:
  base::Vec<std::uint8_t> storage_;
};

}  // namespace libsteel::api

namespace libsteel::detail {

/// The image, with the headers of the stock kernels that its sources include.
Image with_stock_headers(Bytes image);

}  // namespace libsteel::detail
