// The machine code of the builder, for the design functions that run natively.
#include "base/messages.hpp"

#include <steel/ir/builder.hpp>

namespace libsteel::api::ir {

template class BasicTracer<>;
template struct BasicTracedPattern<>;
template class BasicTopologyBuilder<>;
template class BasicBuilder<>;

void the_design_uses_a_handle_that_was_never_assigned() {
  fail(
      "the design uses a handle that was never assigned: a default-constructed fifo, end, object, buffer, parameter, "
      "lock or flow");
}

void the_design_counts_or_compares_a_pattern_that_is_not_valid(const char* problem) {
  fail("a pattern that is counted, listed or compared is not valid: {}", problem);
}

}  // namespace libsteel::api::ir
