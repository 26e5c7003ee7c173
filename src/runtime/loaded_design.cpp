#include "runtime/design_state.hpp"
#include "runtime/signature.hpp"

#include <steel/host/loaded_design.hpp>
#include <steel/host/timeline.hpp>

#include <fmt/core.h>

namespace libsteel::api {
namespace {

std::string sequence_names(const ir::Design& design) {
  std::string names;
  for (const ir::Sequence& sequence : design.sequences)
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", sequence.name.view());
  return names;
}

/// Without a name, a call means the only sequence, or else the one that was given no name.
int chosen(const ir::Design& design, int sequence) {
  if (sequence >= 0) return sequence;
  for (int index = 0; index < design.sequences.size(); ++index)
    if (design.sequences.size() == 1 || design.sequences[index].name.view() == host::default_sequence) return index;
  fail("name one of the design's sequences, as in run[\"name\"](...); it has {}", sequence_names(design));
}

}  // namespace

int LoadedDesign::sequence() const { return chosen(state_.as<host::DesignState>().design(), sequence_); }

void LoadedDesign::call_with(std::span<const host::Argument> arguments) const {
  auto& design_state = state_.as<host::DesignState>();
  const host::Call call{sequence(), arguments};
  design_state.engine().started.catch_up();
  design_state.run({&call, 1});
}

host::Rest host::Rest::after_call(const LoadedDesign& design, std::span<const Argument> arguments, int extra_slack) {
  design.wait_for_device();
  return design.state_.as<DesignState>().run_until_rest({design.sequence(), arguments}, extra_slack);
}

bool LoadedDesign::takes(std::initializer_list<host::Argument> arguments) const {
  return state_.as<host::DesignState>().takes(sequence(), arguments);
}

bool LoadedDesign::accepts(std::initializer_list<host::Shape> shapes) const {
  auto& design_state = state_.as<host::DesignState>();
  return design_state.takes(sequence(), host::stand_ins_for(design_state.design().sequences[sequence()], shapes));
}

LoadedDesign LoadedDesign::operator[](std::string_view name) const {
  const ir::Design& design = state_.as<host::DesignState>().design();
  for (int index = 0; index < design.sequences.size(); ++index)
    if (design.sequences[index].name.view() == name) return {state_, index};
  fail("the design has no sequence '{}'; it has {}", name, sequence_names(design));
}

std::int64_t LoadedDesign::object_bytes(std::string_view fifo) const {
  const ir::Design& design = state_.as<host::DesignState>().design();
  for (const ir::HostEnd& end : design.host_ends)
    if (design.names.entries[end.name_id].name.view() == fifo) return end.object_bytes;
  fail("the design has no fifo '{}' that the host fills or drains", fifo);
}

std::int64_t LoadedDesign::metadata(std::string_view key, std::int64_t otherwise) const {
  for (const ir::Metadata& entry : state_.as<host::DesignState>().design().sequences[sequence()].metadata)
    if (entry.key.view() == key) otherwise = entry.value;
  return otherwise;
}

void LoadedDesign::wait_for_device() const { state_.as<host::DesignState>().engine().started.catch_up(); }

base::Vec<std::string> LoadedDesign::unproved() const {
  base::Vec<std::string> claims;
  for (const ir::Text& claim : state_.as<host::DesignState>().unproved()) claims.push(std::string(claim.view()));
  return claims;
}

Timeline LoadedDesign::timeline() const { return state_.as<host::DesignState>().timeline(); }

Target LoadedDesign::target() const { return state_.as<host::DesignState>().design().target; }

}  // namespace libsteel::api
