#pragma once

#include <steel/dsl/tensor_access_pattern.hpp>
#include <steel/host/device.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>
#include <type_traits>

/// fmt formatters for the public types. All but that of `bfloat16` take the specifiers of a string.
namespace libsteel::api::host {

template <class T>
  requires requires(base::Text& out, const T& value) { out << value; }
base::Text describe(const T& value) {
  return base::text(value);
}

inline base::Text describe(const Device& device) { return base::text(device.name(), " (", device.target(), ")"); }

base::Text describe(const CompiledImage auto& image) {
  return base::text("image of ", base::counted(static_cast<long long>(image.bytes().size()), "byte"));
}

/// "int32[2 x 3] {1, 2, 3, 4, 5, 6}", cut short after 16 elements.
template <class T>
base::Text describe(const Tensor<T>& tensor) {
  base::Text text = base::text(element_of<T>, "[", tensor.shape(), "]");
  if constexpr (ScalarType<T>) {
    constexpr std::size_t shown = 16;
    using Number = std::conditional_t<std::integral<T>, decltype(+T{}), float>;
    text << " {";
    for (std::size_t i = 0; i < tensor.size() && i < shown; ++i)
      text << (i > 0 ? ", " : "") << fmt::to_string(static_cast<Number>(tensor[i]));
    text << (tensor.size() > shown ? ", ...}" : "}");
  }
  return text;
}

/// As it is written: "{0, {80, 48}, {1, 80}}". A number that is known only at the call is "?".
template <class A>
base::Text describe(const TensorAccessPattern<A>& pattern) {
  const auto number = [](const auto& index) { return index.known() ? base::text(index.constant()) : base::text("?"); };
  base::Text sizes;
  base::Text strides;
  for (int axis = 0; axis < pattern.rank(); ++axis) {
    sizes << (axis > 0 ? ", " : "") << number(pattern.size(axis));
    strides << (axis > 0 ? ", " : "") << number(pattern.stride(axis));
  }
  return base::text("{", number(pattern.offset()), ", {", sizes, "}, {", strides, "}}");
}

struct Formatter : fmt::formatter<fmt::string_view> {
  auto format(const auto& value, auto& context) const {
    return formatter<fmt::string_view>::format(host::describe(value).view(), context);
  }
};

}  // namespace libsteel::api::host

template <>
struct fmt::formatter<steel::Target> : steel::host::Formatter {};
template <>
struct fmt::formatter<steel::Coord> : steel::host::Formatter {};
template <>
struct fmt::formatter<steel::host::Shape> : steel::host::Formatter {};
template <>
struct fmt::formatter<steel::Device> : steel::host::Formatter {};
template <>
struct fmt::formatter<steel::Image> : steel::host::Formatter {};
template <std::size_t Size>
struct fmt::formatter<steel::StaticImage<Size>> : steel::host::Formatter {};
template <class A>
struct fmt::formatter<steel::TensorAccessPattern<A>> : steel::host::Formatter {};
template <class T>
struct fmt::formatter<steel::Tensor<T>> : steel::host::Formatter {};
template <class T>
struct fmt::is_range<steel::Tensor<T>, char> : std::false_type {};

template <>
struct fmt::formatter<steel::bfloat16> : fmt::formatter<float> {
  auto format(steel::bfloat16 value, auto& context) const { return formatter<float>::format(value, context); }
};
