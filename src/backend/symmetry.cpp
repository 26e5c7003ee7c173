#include "backend/symmetry.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

namespace steel::backend {
namespace {

using passes::Act;
using passes::Action;

constexpr std::size_t max_folds = 64;

/// Each step is the finalizer of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t hash, auto... values) {
  const auto add = [&](std::uint64_t value) {
    hash = hash * 0x9E3779B97F4A7C15 + value + 1;
    hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9;
    hash = (hash ^ hash >> 27) * 0x94D049BB133111EB;
    hash ^= hash >> 31;
  };
  (add(static_cast<std::uint64_t>(values)), ...);
  return hash;
}

bool uses_lock(const Action& action) { return action.act <= Act::release; }

std::span<const Action> actions_of(const passes::Model& model, int actor) {
  return {model.actions.data() + model.actors[actor].first, model.actions.data() + model.actors[actor].end};
}

std::size_t count_distinct(std::vector<std::uint64_t> colours) {
  std::ranges::sort(colours);
  return colours.size() - std::ranges::unique(colours).size();
}

/// The words of the parameters from which a program computes the count of a loop or the condition of a branch.
std::vector<std::int64_t> deciding_words(const ir::Code& code) {
  std::vector<bool> decides(code.ops.size());
  std::vector<std::int64_t> words;
  for (int id = code.ops.size() - 1; id >= 0; --id) {
    const ir::Op& op = code.ops[id];
    if (decides[id] && op.code == ir::Opcode::parameter) words.push_back(op.imm);
    if (ir::is(op.code, ir::opens_scope) || (decides[id] && ir::is(op.code, ir::pure)))
      ir::for_each_operand(code, op, [&](int operand) { decides[operand] = true; });
  }
  return words;
}

/// Numbers colours in the order in which they first occur.
struct Classes {
  std::vector<int> of;     ///< by member
  std::vector<int> first;  ///< by class

  explicit Classes(std::span<const std::uint64_t> colours) {
    std::unordered_map<std::uint64_t, int> numbers;
    for (const std::uint64_t colour : colours) {
      const auto [at, fresh] = numbers.try_emplace(colour, static_cast<int>(first.size()));
      if (fresh) first.push_back(static_cast<int>(of.size()));
      of.push_back(at->second);
    }
  }
  /// Leaves "none" as it is.
  void renumber(int& member) const { member = member < 0 ? member : of[member]; }
};

/// The design with one of each class of channels, cores, locks and streams, and only what a model is built from. It
/// keeps all host ports, but those that are not the first of their class lead nowhere.
ir::Design quotient(const ir::Design& whole, std::span<const std::uint64_t> actors, const Classes& locks,
                    std::span<const std::uint64_t> all_streams) {
  const int ports = whole.host_ports.size(), cascade_count = whole.cascades.size();
  const Classes hosts{actors.first(ports)}, channels{actors.subspan(ports, whole.channels.size())},
      cores{actors.last(whole.cores.size())};
  const Classes cascades{all_streams.first(cascade_count)}, streams{all_streams.subspan(cascade_count)};
  ir::Design design;
  design.names = whole.names;
  design.programs = whole.programs;
  design.kernels = whole.kernels;
  design.host_ends = whole.host_ends;
  for (const int lock : locks.first) design.locks.push(whole.locks[lock]);
  for (int port = 0; port < ports; ++port) {
    ir::HostPort kept = whole.host_ports[port];
    streams.renumber(kept.stream);
    if (hosts.first[hosts.of[port]] != port) {
      kept.stream = static_cast<int>(streams.first.size());
      kept.direction = hw::Direction::s2mm;
    }
    design.host_ports.push(kept);
  }
  for (const int channel : channels.first) {
    ir::Channel& kept = design.channels[design.channels.push(whole.channels[channel])];
    streams.renumber(kept.stream);
    for (ir::Bd& bd : kept.chain) locks.renumber(bd.acquire.lock), locks.renumber(bd.release.lock);
  }
  for (const int core : cores.first) {
    ir::Core& kept = design.cores[design.cores.push(whole.cores[core])];
    streams.renumber(kept.stream_in);
    streams.renumber(kept.stream_out);
    for (ir::Slot& slot : kept.slots) locks.renumber(slot.acquire), locks.renumber(slot.release);
  }
  for (const int cascade : cascades.first)
    design.cascades.push({cores.of[whole.cascades[cascade].from], cores.of[whole.cascades[cascade].to]});
  for (const ir::ParameterCopy& copy : whole.parameters)
    if (cores.first[cores.of[copy.core]] == copy.core)
      design.parameters.push({copy.subject, cores.of[copy.core], copy.slot, copy.word});
  return design;
}

}  // namespace

Symmetry::Symmetry(const passes::Checker& whole)
    : whole_(whole), model_(whole.model), design_(*model_.design), steers_(design_.names.subjects.size()) {
  if (!model_.opaque.empty() || whole.outcome != passes::Outcome::rests) return;
  find_steering();
  if (!is_determinate()) return;
  colours_ = refined(first_colours()).actors;
  if (count_distinct(colours_) == colours_.size()) {
    colours_.clear();
    return;
  }
  for (const ir::ParameterCopy& copy : design_.parameters) {
    const auto index = std::ranges::find(parameters_, copy.subject) - parameters_.begin();
    if (index == std::ssize(parameters_)) parameters_.push_back(copy.subject), parameter_colours_.push_back(0);
    parameter_colours_[index] += mix(colours_[model_.actor_of(copy.core)], copy.word);
  }
}

void Symmetry::find_steering() {
  std::vector<bool> operand(model_.start.size());
  for (const int cell : model_.operands) operand[cell] = true;
  for (const Action& action : model_.actions)
    if (action.act == Act::enter || action.act == Act::skip) operand[action.cell] = true;
  for (const Action& action : model_.actions)
    if (action.act == Act::parameter && operand[action.cell]) steers_[design_.parameters[action.other].subject] = true;

  // A branch with no wait in it is not in the model, but may decide the `Effort` of a pass.
  std::vector<std::vector<std::int64_t>> words;
  for (const ir::Code& program : design_.programs) words.push_back(deciding_words(program));
  for (const ir::ParameterCopy& copy : design_.parameters) {
    const ir::Core& core = design_.cores[copy.core];
    if (core.slots[copy.slot].acquire >= 0 && std::ranges::count(words[core.program], copy.word) > 0)
      steers_[copy.subject] = true;
  }
}

/// Whether each wait has one cause: no stream has two senders, and no lock two actors that give it, or two that take
/// it.
bool Symmetry::is_determinate() const {
  std::vector<int> users(2 * static_cast<std::size_t>(design_.locks.size()), -1);
  for (int actor = 0; actor < model_.actors.size(); ++actor) {
    for (const Action& action : actions_of(model_, actor)) {
      if (!uses_lock(action)) continue;
      int& user = users[2 * action.cell + (action.act == Act::give || action.act == Act::release ? 1 : 0)];
      if (user >= 0 && user != actor) return false;
      user = actor;
    }
  }
  return std::ranges::all_of(model_.streams, [](const passes::Stream& stream) { return stream.senders <= 1; });
}

Symmetry::Colours Symmetry::first_colours() const {
  Colours colours;
  for (int actor = 0; actor < model_.actors.size(); ++actor) {
    const passes::Actor& at = model_.actors[actor];
    std::uint64_t colour = mix(0, at.kind, at.program == nullptr ? -1 : at.program - design_.programs.data());
    for (const Action& action : actions_of(model_, actor))
      colour = mix(colour, action.act, action.amount, action.act == Act::move ? action.other : 0);
    colours.push_back(colour);
  }
  return colours;
}

/// Tells actors apart by their neighbours, until that finds no further difference.
Symmetry::Colouring Symmetry::refined(Colours actors) const {
  Colouring now{std::move(actors), Colours(design_.locks.size()), Colours(model_.streams.size())};
  for (std::size_t classes = count_distinct(now.actors); true;) {
    for (int lock = 0; lock < design_.locks.size(); ++lock)
      now.locks[lock] = mix(design_.locks[lock].initial, design_.locks[lock].role);
    for (int actor = 0; actor < model_.actors.size(); ++actor)
      for (int position = 0; const Action& action : actions_of(model_, actor))
        if (++position; uses_lock(action)) now.locks[action.cell] += mix(now.actors[actor], position);

    Colours next = now.actors;
    for (int number = 0; const passes::Stream& stream : model_.streams) {
      std::uint64_t& colour = now.streams[number] = number < design_.cascades.size() ? 1 : 0;
      for (int i = 0; i < stream.ends.size(); ++i) colour += mix(now.actors[stream.ends[i]], i < stream.senders);
      for (int i = 0; i < stream.ends.size(); ++i) next[stream.ends[i]] += mix(colour, i < stream.senders);
      ++number;
    }
    for (int actor = 0; actor < model_.actors.size(); ++actor) {
      for (const Action& action : actions_of(model_, actor)) {
        if (uses_lock(action)) next[actor] = mix(next[actor], now.locks[action.cell]);
        if (action.act == Act::move) next[actor] = mix(next[actor], now.streams[action.cell]);
      }
    }
    const std::size_t finer = count_distinct(next);
    if (std::exchange(classes, finer) == finer) return now;
    now.actors = std::move(next);
  }
}

/// For each port, then each parameter: the first that is alike and gets the same from the call.
std::vector<int> Symmetry::loads_of(const passes::Call& call, const passes::Layout& layout) const {
  const int ports = design_.host_ports.size();
  Colours loads(colours_.begin(), colours_.begin() + ports);
  loads.insert(loads.end(), parameter_colours_.begin(), parameter_colours_.end());
  for (int i = 0; i < call.transfers.size(); ++i) {
    const passes::Transfer& transfer = call.transfers[i];
    std::uint64_t& load = loads[design_.host_ends[transfer.end].port];
    load = mix(load, transfer.issued, transfer.due, layout.stops[i]);
  }
  for (int phase = 0; phase < call.phases.size(); ++phase) {
    for (const passes::Setting& setting : call.phases[phase].settings) {
      const auto index = std::ranges::find(parameters_, setting.parameter) - parameters_.begin();
      if (index == std::ssize(parameters_)) continue;
      loads[ports + index] = mix(loads[ports + index], phase, steers(setting.parameter) ? setting.value : 0);
    }
  }
  std::vector<int> firsts;
  firsts.reserve(loads.size());
  for (const std::uint64_t load : loads)
    firsts.push_back(static_cast<int>(std::ranges::find(loads, load) - loads.begin()));
  return firsts;
}

void Symmetry::fold(const std::vector<int>& loads, Fold& into) const {
  const int ports = design_.host_ports.size();
  Colours seeds = colours_;
  for (int port = 0; port < ports; ++port) seeds[port] = mix(seeds[port], loads[port]);
  for (const ir::ParameterCopy& copy : design_.parameters) {
    const auto index = std::ranges::find(parameters_, copy.subject) - parameters_.begin();
    seeds[model_.actor_of(copy.core)] += mix(copy.word, copy.slot, loads[ports + index]);
  }
  const Colouring colours = refined(std::move(seeds));
  if (count_distinct(colours.actors) == colours.actors.size()) return;
  for (const passes::Stream& stream : model_.streams)  // a stand-in cannot be at both ends of a stream
    for (int i = 1; i < stream.ends.size() && stream.senders == 1; ++i)
      if (colours.actors[stream.ends[i]] == colours.actors[stream.ends[0]]) return;

  into.design = quotient(design_, colours.actors, Classes{colours.locks}, colours.streams);
  into.checker = std::make_unique<passes::Checker>(into.design, passes::turns_at_call);
  passes::Model& model = into.checker->model;
  const Classes hosts{std::span{colours.actors}.first(ports)};
  for (int port = 0; port < ports; ++port) model.proxies[port] = hosts.first[hosts.of[port]];
  model.folded = true;
}

const passes::Checker& Symmetry::folded_for(const passes::Call& call, const passes::Layout& layout) {
  if (colours_.empty()) return whole_;
  std::vector<int> loads = loads_of(call, layout);
  auto known = folds_.find(loads);
  if (known == folds_.end()) {
    if (folds_.size() == max_folds) folds_.clear();
    known = folds_.try_emplace(std::move(loads)).first;
    fold(known->first, known->second);
  }
  return known->second.checker ? *known->second.checker : whole_;
}

}  // namespace steel::backend
