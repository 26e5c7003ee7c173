#pragma once

#include <steel/compiler/analysis/expand.hpp>
#include <steel/compiler/analysis/waits.hpp>
#include <steel/ir/step.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Makes the steps that set a call's parameters, and that start the workers which wait for them.
class ParameterWriter {
 public:
  /// `tape` may be null.
  constexpr ParameterWriter(const ir::Design& design, ScalarTape* tape) : design_(design), tape_(tape) {}

  /// For each phase in turn.
  constexpr void write(const Phase& phase, Vec<ir::Step>& steps) {
    Vec<int> gates;  // a copy of each worker that waits for its parameters
    for (const Setting& setting : phase.settings) {
      for (int index = 0; index < design_.parameters.size(); ++index) {
        const ir::ParameterCopy& copy = design_.parameters[index];
        if (copy.name_id != setting.parameter) continue;
        const ir::Slot& slot = design_.cores[copy.core].slots[copy.slot];
        if (setting.node >= 0) tape_->uses.push({steps.size(), setting.node});
        steps.push({.kind = ir::Step::Kind::write_word,
                    .target = slot.objects[0],
                    .word = copy.word,
                    .value = static_cast<std::uint32_t>(setting.value)});
        if (slot.acquire >= 0) note(index, setting, gates);
      }
    }
    for (const int index : gates) {
      const ir::ParameterCopy& copy = design_.parameters[index];
      const ir::CoreConfig& core = design_.cores[copy.core];
      const Vec<const Setting*>& latest = latest_[copy.core].settings;
      const auto value_of = [&](int word, std::int64_t& value) {
        return latest.has(word) && latest[word] != nullptr && (value = latest[word]->value, true);
      };
      latest_[copy.core].fresh = false;
      const Effort effort = effort_of(design_.programs[core.program], value_of);
      // The plan and its checks rely on a pass that does little, and other values might give it work.
      for (const Setting* setting : latest)
        if (effort != Effort::works && setting != nullptr && setting->node >= 0) tape_->pin(setting->node);
      if (effort == Effort::idles) continue;
      steps.push({.kind = ir::Step::Kind::write_lock, .target = core.slots[copy.slot].acquire, .value = 1});
    }
  }

 private:
  /// The parameters of a worker that waits for them.
  struct Latest {
    Vec<const Setting*> settings = {};  ///< by word
    bool fresh = false;
  };

  constexpr void note(int index, const Setting& setting, Vec<int>& gates) {
    const ir::ParameterCopy& copy = design_.parameters[index];
    latest_.resize(design_.cores.size());
    Latest& latest = latest_[copy.core];
    if (!latest.settings.has(copy.word)) latest.settings.resize(copy.word + 1);
    latest.settings[copy.word] = &setting;
    if (!std::exchange(latest.fresh, true)) gates.push(index);
  }

  const ir::Design& design_;
  ScalarTape* tape_;
  Vec<Latest> latest_;  ///< by core
};

}  // namespace libsteel::passes
