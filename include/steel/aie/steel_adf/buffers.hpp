// Buffer ports and their iterators.
#pragma once

#include <aie_api/aie.hpp>
#include <type_traits>

#include "transport.hpp"

namespace adf {

namespace direction {
struct in;
struct out;
struct inout;
}  // namespace direction

inline constexpr unsigned inherited_extent = 0, inherited_margin = 0;

template <unsigned... Each>
struct extents {
  static constexpr unsigned samples = (Each * ... * 1);
};
template <unsigned Samples>
struct margin {
  static constexpr unsigned samples = Samples;
};

template <class Extents, class Margin, bool Async, bool Circular>
struct io_buffer_config {
  static constexpr unsigned samples = Extents::samples, margin_samples = Margin::samples;
  static constexpr bool async = Async, circular = Circular;
};

/// An input starts with its margin: the samples that came last before this block, or zeros.
template <class T, class Direction, class Config>
class io_buffer {
 public:
  using value_type = T;

  explicit io_buffer(steel_adf::PortHandle port) : port_(port) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(port_.data()); }
  [[nodiscard]] T* base() const { return data(); }
  [[nodiscard]] unsigned size() const { return port_.spec->block / sizeof(T); }
  [[nodiscard]] unsigned margin() const { return port_.spec->margin / sizeof(T); }
  [[nodiscard]] unsigned size_incl_margin() const { return size() + margin(); }

  void acquire()
    requires Config::async
  {
    port_.acquire();
  }
  void release()
    requires Config::async
  {
    port_.release();
  }

 private:
  steel_adf::PortHandle port_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_ADF_BUFFER(name, way, async, circular)                                             \
  template <class T, class Extents = extents<inherited_extent>, class Margin = margin<0>>        \
  using name = io_buffer<T, direction::way, io_buffer_config<Extents, Margin, async, circular>>; \
  template <class T, unsigned Samples = inherited_extent, unsigned Margin = 0>                   \
  using name##_1d = name<T, extents<Samples>, margin<Margin>>;
STEEL_ADF_BUFFER(input_buffer, in, false, false)
STEEL_ADF_BUFFER(output_buffer, out, false, false)
STEEL_ADF_BUFFER(input_async_buffer, in, true, false)
STEEL_ADF_BUFFER(output_async_buffer, out, true, false)
STEEL_ADF_BUFFER(input_circular_buffer, in, false, true)
STEEL_ADF_BUFFER(output_circular_buffer, out, false, true)
STEEL_ADF_BUFFER(input_async_circular_buffer, in, true, true)
STEEL_ADF_BUFFER(output_async_circular_buffer, out, true, true)
#undef STEEL_ADF_BUFFER
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace adf

namespace aie {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_ADF_BEGIN(name, Sample, ...)                                                   \
  template <aie_dm_resource = aie_dm_resource::none, class T, class Direction, class Config> \
  auto name(const adf::io_buffer<T, Direction, Config>& port) {                              \
    Sample* const first = port.data();                                                       \
    return __VA_ARGS__;                                                                      \
  }
#define STEEL_ADF_BEGIN_VECTOR(name, Sample, ...)                                                        \
  template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T, class Direction, class Config> \
  auto name(const adf::io_buffer<T, Direction, Config>& port) {                                          \
    Sample* const first = port.data();                                                                   \
    return __VA_ARGS__;                                                                                  \
  }
#define STEEL_ADF_ROUND(name, name_vector, Sample)                                          \
  STEEL_ADF_BEGIN(name, Sample, aie::begin_random_circular(first, port.size_incl_margin())) \
  STEEL_ADF_BEGIN_VECTOR(name_vector, Sample, aie::begin_vector_random_circular<N>(first, port.size_incl_margin()))
#define STEEL_ADF_ITERATORS(begin, Sample)                                                      \
  STEEL_ADF_BEGIN(begin, Sample, first)                                                         \
  STEEL_ADF_BEGIN_VECTOR(begin##_vector, Sample, aie::begin_vector<N>(first))                   \
  STEEL_ADF_BEGIN_VECTOR(begin##_restrict_vector, Sample, aie::begin_restrict_vector<N>(first)) \
  STEEL_ADF_ROUND(begin##_circular, begin##_vector_circular, Sample)                            \
  STEEL_ADF_ROUND(begin##_random_circular, begin##_vector_random_circular, Sample)
STEEL_ADF_ITERATORS(begin, T)
STEEL_ADF_ITERATORS(cbegin, const T)
#undef STEEL_ADF_ITERATORS
#undef STEEL_ADF_ROUND
#undef STEEL_ADF_BEGIN_VECTOR
#undef STEEL_ADF_BEGIN
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
