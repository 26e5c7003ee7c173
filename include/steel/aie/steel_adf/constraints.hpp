// What a graph says about its kernels and ports.
#pragma once

#include "graph.hpp"

namespace adf {

struct ratio;

inline std::string& source(const kernel& which) { return which.record().source; }
inline std::vector<std::string>& headers(const kernel& which) { return which.record().headers; }
inline std::string& initialization_function(const kernel& which) { return which.record().initialization; }
inline unsigned& repetition_count(const kernel& which) { return which.record().repetitions; }
inline unsigned& stack_size(const kernel& which) { return which.record().stack_bytes; }
inline unsigned& heap_size(const kernel& which) { return which.record().heap_bytes; }
template <class Measure>
  requires std::is_same_v<Measure, ratio>
double& runtime(const kernel& which) {
  return which.record().ratio;
}

inline std::vector<uint32_t>& dimensions(const port_base& which) { return which.record->dimensions; }
/// What a kernel moves through a stream or an asynchronous buffer in each of its calls.
inline uint32_t& samples_per_iteration(const port_base& which) { return which.record->samples_per_iteration; }
template <class From, class To>
unsigned& fifo_depth(const connect<From, To>& net) {
  return net.record->fifo_depth;
}
/// steel uses single buffers by itself, if double ones do not fit.
inline void single_buffer(const port_base& /*which*/) {}

/// Row 0 is the lowest row of cores.
struct tile {
  tile(int column, int row) : column(column), row(row) {}
  int column, row;
};

/// A place for memory or an interface. steel chooses those itself, and they never change a result.
struct placement_hint {
  placement_hint() = default;
  placement_hint(const auto&... /*anything*/) {}
};
using address = placement_hint;
using bank = placement_hint;
using offset = placement_hint;
using shim = placement_hint;
using bounding_box = placement_hint;

struct kernel_location {
  steel_adf::KernelRecord& record;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): these record a constraint
  void operator=(const tile& where) const { record.column = where.column, record.row = where.row; }
  void operator=(const kernel_location& other) const {
    record.together.push_back(&other.record);
    other.record.together.push_back(&record);
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
};

struct buffer;
struct stack;
struct PLIO;

template <class What>
auto location([[maybe_unused]] const auto& which) {
  if constexpr (std::is_same_v<What, kernel>) {
    return kernel_location{which.record()};
  } else {
    return placement_hint();
  }
}

inline void not_equal(const kernel_location& a, const kernel_location& b) {
  a.record.apart.push_back(&b.record);
  b.record.apart.push_back(&a.record);
}
inline void not_equal(const placement_hint& /*a*/, const placement_hint& /*b*/) {}

}  // namespace adf
