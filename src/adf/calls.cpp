#include "adf/calls.hpp"

#include "adf/registry.hpp"
#include "runtime/trace/join.hpp"

namespace steel_adf {

steel::host::Rest Call::make(const steel::LoadedDesign& design, std::vector<std::uint32_t>& out) const {
  using steel::host::row_major;
  static constexpr std::uint32_t nothing = 0;  // no tensor may be empty
  out.resize(std::max<std::size_t>(out_words, 1));
  std::vector arguments{in.empty() ? row_major(&nothing, 1) : row_major(in.data(), in.size()),
                        row_major(out.data(), out.size())};
  for (const std::int64_t& scalar : scalars) arguments.push_back(row_major(&scalar, {}));
  if (extra_slack) return steel::host::Rest::after_call(design, arguments, *extra_slack);
  design.call_with(arguments);
  return {};
}

void Recording::add(Call call) {
  bytes += sizeof call + 4 * call.in.size() + 8 * call.scalars.size();
  if (bytes > max_bytes) return calls.clear();
  // The timed simulator's ports hold less, and it must get at least as far.
  if (call.extra_slack) *call.extra_slack *= 2;
  call.in.shrink_to_fit();
  calls.push_back(std::move(call));
}

steel::Timeline Recording::timeline(const steel::Machine& machine) const {
  if (bytes > max_bytes) fail("the graph cannot be timed: it has been given more than {} MiB", max_bytes >> 20);
  if (calls.empty()) fail("the graph cannot be timed: it has not run");
  const steel::LoadedDesign design = steel::Device::timed(target, machine).load(image);
  std::optional<steel::Timeline> whole;
  for (std::vector<std::uint32_t> out; const Call& call : calls) {
    call.make(design, out);
    whole ? steel::host::append(*whole, design.timeline()) : void(whole = design.timeline());
  }
  return std::move(whole).value_or(steel::Timeline{});
}

}  // namespace steel_adf
