#pragma once

#include <steel/compiler/verify/model_run.hpp>

namespace libsteel::passes {

/// Checks the parameters of workers whose progress the model cannot follow. Nothing tells when such a worker is done
/// with a value, so a call must set all its parameters once, at one time, and before anything can reach it.
class OpaqueSettingCheck : CallPass {
 public:
  using CallPass::CallPass;

  constexpr bool run() {
    const bool everywhere = !checked_.modelled && checker_.at_call;  // the model has followed no worker at all
    if (!everywhere && model_.opaque.empty()) return true;
    const Vec<int> parts = connected_parts(model_);
    Vec<int> first_phase(parts.size(), never);  // by part: of its first transfer
    for (const Transfer& transfer : call_.transfers) {
      const int port = design_.host_ends[transfer.end].port;
      first_phase[parts[port]] = base::smaller(first_phase[parts[port]], transfer.issued);
      if (everywhere || model_.is_opaque(port)) checked_.may_end_unclean = true;
    }
    for (int core = 0; core < design_.cores.size(); ++core) {
      const int actor = model_.actor_of(core);
      if ((everywhere || model_.is_opaque(actor)) && !check_worker(core, first_phase[parts[actor]])) return false;
    }
    return true;
  }

 private:
  constexpr bool check_worker(int core, int first_transfer) {
    const Text worker = names_(design_.cores[core].name_id);
    const char* const reason = ", whose waits the checker cannot follow";
    int set_in = never, unset = -1;
    bool gated = false;
    for (const ir::ParameterCopy& copy : design_.parameters) {
      if (copy.core != core) continue;
      gated = design_.cores[core].slots[copy.slot].acquire >= 0;
      bool is_set = false;
      for (int phase = 0; phase < call_.phases.size(); ++phase) {
        for (const Setting& setting : call_.phases[phase].settings) {
          if (setting.parameter != copy.name_id) continue;
          if (set_in != never ? phase != set_in : !gated && phase > first_transfer)
            return failure_("the runtime sets ", names_(copy.name_id), " in the middle of a call for ", worker, reason,
                            "; set all its parameters first, and make a call for each value", names_.at(setting.where));
          set_in = phase;
          is_set = true;
        }
      }
      if (!is_set) unset = copy.name_id;
    }
    if (set_in != never) checked_.may_end_unclean = checked_.parameters_may_race = true;
    if (unset < 0 || (set_in == never && (gated || first_transfer == never))) return true;
    return failure_(worker, reason, ", may read ", names_(unset), " before the call has set it", names_.at(unset));
  }
};

}  // namespace libsteel::passes
