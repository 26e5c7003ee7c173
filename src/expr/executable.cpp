#include "expr/executable.hpp"

#include "base/messages.hpp"
#include "runtime/layout.hpp"

#include <steel/compile.hpp>
#include <steel/host/timeline.hpp>

#include <algorithm>

namespace libsteel::api::expr::detail {
namespace {

constexpr int most_tensors = 16;

std::int64_t padded_bytes(const Signature& signature) {
  const std::int64_t bytes = signature.shape.count() * signature.element.bytes;
  return bytes % hw::word_bytes == 0 ? 0 : base::round_up(bytes, hw::word_bytes);
}

int spare_tensors(std::span<const Signature> signatures) {
  constexpr int scratch = 1;
  return most_tensors - scratch -
         static_cast<int>(std::ranges::count_if(signatures, [](const Signature& each) { return each.shape.rank > 0; }));
}

Compiled build(const Device& device, arrays::Compilation& compilation, const Homes& homes,
               std::span<const Signature> signatures) {
  Image image = api::compile(device.target(), [&](Program& program) {
    ir::Builder& builder = builder_of(program);
    compilation.write(builder, homes.places, [&](int index, const arrays::Node& /*node*/, ir::Access access) {
      const Signature& own = signatures[index];
      std::vector<int> extents(own.shape.extents, own.shape.extents + own.shape.rank);
      if (padded_bytes(own) > 0) extents = {static_cast<int>(padded_bytes(own) / own.element.bytes)};
      if (own.shape.count() == 0) extents = {ir::dynamic_extent};
      return builder.add_tensor(access, own.element, extents);
    });
  });
  const LoadedDesign design = device.load(image);
  Compiled compiled{std::move(image), design, {}};
  for (const auto& arena : homes.arenas) compiled.captured.push_back(arena->bytes);
  return compiled;
}

}  // namespace

Executable::Executable(const Device& device, arrays::Compilation& compilation, const Captures& captures,
                       std::span<const Signature> signatures)
    : device_(device),
      homes_(find_homes(device, compilation, captures, spare_tensors(signatures))),
      inputs_(static_cast<int>(signatures.size()) - compilation.results().size()),

      compiled_(build(device, compilation, homes_, signatures)) {
  for (const Signature& signature : signatures) {
    padded_.emplace_back();
    if (padded_bytes(signature) > 0) padded_.back() = device.tensor<std::uint8_t>(padded_bytes(signature));
  }
  for (int level = -1; const arrays::Task& task : compilation.plan.tasks) {
    if (std::exchange(level, task.level) != task.level) levels_.emplace_back();
    std::string& names = levels_.back();
    if (names.find(task.name.view()) == std::string::npos)
      names += fmt::format("{}{}", names.empty() ? "" : ", ", task.name.view());
  }
}

void Executable::run(std::span<const host::Argument> arguments) {
  passed_.assign(arguments.begin(), arguments.end());
  const auto copy_of = [&](std::size_t index) {
    return host::packed_at(padded_[index]->data(), arguments[index].element, arguments[index].shape);
  };
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (!padded_[index]) continue;
    device_.wait();
    if (std::cmp_less(index, inputs_)) device_.copy(arguments[index], copy_of(index));
    passed_[index] = copy_of(index);
    passed_[index].shape = std::ssize(*padded_[index]) / arguments[index].element.bytes;
    passed_[index].strides[0] = 1;
  }
  passed_.insert(passed_.end(), compiled_.captured.begin(), compiled_.captured.end());
  compiled_.design.call_with(passed_);
  for (std::size_t index = inputs_; index < arguments.size(); ++index) {
    if (!padded_[index]) continue;
    device_.copy(copy_of(index), arguments[index]);
    if (arguments[index].write_back != nullptr) arguments[index].write_back(arguments[index].adapter);
  }
}

std::vector<StageTime> Executable::stages() const {
  const Timeline timeline = compiled_.design.timeline();
  const std::vector<Timeline::Span> regions = timeline.spans(Timeline::region);
  if (regions.empty() || regions.size() % levels_.size() != 0) fail("the call's timeline lacks some of its stages");
  // Each column has a region for each stage, which ends with the last of them.
  std::vector<StageTime> stages;
  double start = regions[0].start;
  for (const std::string& name : levels_) {
    double end = start;
    for (std::size_t at = stages.size(); at < regions.size(); at += levels_.size())
      end = std::max(end, regions[at].start + regions[at].cycles);
    stages.push_back({name, (end - start) / timeline.clock_ghz * 1e-9});
    start = end;
  }
  return stages;
}

}  // namespace libsteel::api::expr::detail
