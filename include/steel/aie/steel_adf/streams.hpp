// Stream and cascade ports.
#pragma once

#include <aie_api/aie.hpp>
#include <type_traits>

#include "transport.hpp"

using int64 = long long;
using uint64 = unsigned long long;

template <class T>
struct input_stream {
  steel_adf::PortHandle port;
};
template <class T>
struct output_stream {
  steel_adf::PortHandle port;
};
// AMD's AIE API declares these two ahead, with two parameters.
template <class T, class = void>
struct input_cascade : input_stream<T> {};
template <class T, class = void>
struct output_cascade : output_stream<T> {};

namespace adf {
using ::input_cascade;
using ::input_stream;
using ::output_cascade;
using ::output_stream;
}  // namespace adf

#ifndef __AIENGINE__
/// These choose between a Versal core's two ports, and mean nothing here. Peano has them built in.
enum class aie_stream_resource_in : uint8_t { none, a, b };
enum class aie_stream_resource_out : uint8_t { none, a, b };
#endif

namespace steel_adf {

/// An accumulator's tag, as opposed to a sample. The device's compiler has built-in types for some.
template <class T>
concept Tag = std::is_empty_v<T> || std::is_same_v<T, acc32> || std::is_same_v<T, acc48> || std::is_same_v<T, acc64> ||
              std::is_same_v<T, accfloat> || std::is_same_v<T, cacc48>;

template <class T, unsigned N>
struct Several : std::type_identity<aie::vector<T, N>> {};
template <class T, unsigned N>
struct Accumulator : std::type_identity<aie::accum<T, N>> {};
template <class T, unsigned N>
using Wide = typename std::conditional_t<Tag<T>, Accumulator<T, N>, Several<T, N>>::type;

/// A cascade moves whole words of its own.
template <class T>
inline constexpr uint32_t granule = Tag<T> ? cascade_bytes : 1;

}  // namespace steel_adf

template <aie_stream_resource_in = aie_stream_resource_in::none, class T>
  requires(!steel_adf::Tag<T>)
[[gnu::always_inline]] inline T readincr(input_stream<T>* stream, auto&... last) {
  return stream->port.template get<T>(last...);
}
template <unsigned N, aie_stream_resource_in = aie_stream_resource_in::none, class T>
[[gnu::always_inline]] inline auto readincr_v(input_stream<T>* stream, auto&... last) {
  return stream->port.template get<steel_adf::Wide<T, N>, steel_adf::granule<T>>(last...);
}

template <aie_stream_resource_out = aie_stream_resource_out::none, class T>
  requires(!steel_adf::Tag<T>)
[[gnu::always_inline]] inline void writeincr(output_stream<T>* stream, std::type_identity_t<T> value,
                                             bool last = false) {
  stream->port.put(value, last);
}
template <unsigned N, aie_stream_resource_out = aie_stream_resource_out::none, class T>
[[gnu::always_inline]] inline void writeincr_v(output_stream<T>* stream, const steel_adf::Wide<T, N>& value,
                                               bool last = false) {
  stream->port.template put<steel_adf::granule<T>>(value, last);
}
template <aie_stream_resource_out = aie_stream_resource_out::none, class T, unsigned N>
[[gnu::always_inline]] inline void writeincr(output_stream<T>* stream, const aie::vector<T, N>& value,
                                             bool last = false) {
  stream->port.put(value, last);
}
template <steel_adf::Tag T, class A, unsigned N>
[[gnu::always_inline]] inline void writeincr(output_stream<T>* stream, const aie::accum<A, N>& value) {
  const aie::accum<T, N> declared = value;
  writeincr_v<N>(stream, declared);
}

/// Calls `X(lanes)` for each old name of a vector form, and `X(type)` for each old name of a port.
#define STEEL_ADF_EACH_WIDTH(X) X(2) X(4) X(8) X(16) X(32) X(64)
// clang-format off
#define STEEL_ADF_EACH_SAMPLE(X)                                                  \
  X(int8) X(int16) X(int32) X(int64) X(uint8) X(uint16) X(uint32) X(uint64) \
  X(cint16) X(cint32) X(float) X(cfloat) X(bfloat16)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_ADF_OLD_FORMS(n)                                                                           \
  template <class T>                                                                                     \
  auto readincr_v##n(input_stream<T>* stream, auto&... last) {                                           \
    return readincr_v<n>(stream, last...);                                                               \
  }                                                                                                      \
  template <class T>                                                                                     \
  void writeincr_v##n(output_stream<T>* stream, const steel_adf::Wide<T, n>& value, bool last = false) { \
    writeincr_v<n>(stream, value, last);                                                                 \
  }
STEEL_ADF_EACH_WIDTH(STEEL_ADF_OLD_FORMS)
#undef STEEL_ADF_OLD_FORMS

#define STEEL_ADF_OLD_NAMES(type)                 \
  using input_stream_##type = input_stream<type>; \
  using output_stream_##type = output_stream<type>;
STEEL_ADF_EACH_SAMPLE(STEEL_ADF_OLD_NAMES)
STEEL_ADF_OLD_NAMES(acc32)
STEEL_ADF_OLD_NAMES(acc48)
STEEL_ADF_OLD_NAMES(acc64)
STEEL_ADF_OLD_NAMES(accfloat)
STEEL_ADF_OLD_NAMES(cacc48)
#ifndef __AIENGINE__
STEEL_ADF_OLD_NAMES(acc80)
STEEL_ADF_OLD_NAMES(cacc64)
STEEL_ADF_OLD_NAMES(caccfloat)
#endif
#undef STEEL_ADF_OLD_NAMES
// NOLINTEND(bugprone-macro-parentheses)
