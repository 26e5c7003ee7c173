#pragma once

#include <steel/ir/builder.hpp>

namespace libsteel::detail {

using Location = ir::Location;

/// The base of the DSL's handles: it refers to one record of a design, or to none until it is assigned. The DSL's own
/// code reaches that record through the two friends, so that users see no members but the documented ones.
template <class Record>
class Handle {
 public:
  constexpr Handle() = default;
  constexpr Handle(ir::Builder& builder, ir::Id<Record> id) : builder_(&builder), id_(id) {}

  friend constexpr ir::Builder& builder_of(const Handle& handle) {
    if (handle.builder_ == nullptr) ir::the_design_uses_a_handle_that_was_never_assigned();
    return *handle.builder_;
  }
  friend constexpr ir::Id<Record> id_of(const Handle& handle) {
    if (handle.builder_ == nullptr) ir::the_design_uses_a_handle_that_was_never_assigned();
    return handle.id_;
  }

 private:
  ir::Builder* builder_ = nullptr;
  ir::Id<Record> id_;
};

/// The builder that has recorded a value.
constexpr ir::Builder& builder_of(ir::Ref value) {
  if (value.tracer == nullptr) ir::the_design_uses_a_handle_that_was_never_assigned();
  return ir::Builder::of(*value.tracer);
}

}  // namespace libsteel::detail
