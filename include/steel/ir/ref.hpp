#pragma once

#include <steel/base/namespace.hpp>

#include <cstdint>
#include <source_location>

/// How front ends refer to what they have recorded.
namespace libsteel::api::ir {

using Location = std::source_location;

template <class Unused = void>
class BasicTracer;
using Tracer = BasicTracer<>;

/// A traced value: the result of operation `id`. A loop's later passes reuse the ids, so `stamp` tells which pass made
/// it.
struct Ref {
  Tracer* tracer = nullptr;
  int id = -1;
  int stamp = 0;
};

/// An integer that is either traced or a constant.
struct Number {
  Ref traced = {};
  std::int64_t constant = 0;
};

/// The index of a record of the graph, such as a `Fifo`.
template <class Record>
struct Id {
  int index = -1;
};

/// Such a handle has no design to record a failure in. In constant evaluation, compilers print this function's name.
[[noreturn, gnu::cold]] void the_design_uses_a_handle_that_was_never_assigned();

}  // namespace libsteel::api::ir
