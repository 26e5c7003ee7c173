#pragma once

#include <steel/compiler/verify/build_model.hpp>
#include <steel/compiler/verify/model_state.hpp>

#include <cstdint>

namespace libsteel::passes {

/// The turns that the model gets before a verdict is "unproved". Compiling has fewer: it may be constant evaluation.
inline constexpr std::int64_t turns_at_compile = 400'000, turns_at_call = 50'000'000;

/// A design's model, at rest after its configuration: where each call starts, and must end.
class Checker {
 public:
  constexpr Checker(const ir::Design& design, std::int64_t turns)
      : model(ModelBuilder{design}.run()),
        at_rest(model, turns),
        outcome(at_rest.run()),
        at_call(turns == turns_at_call) {}
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  Model model;
  ModelState at_rest;
  Outcome outcome;
  bool at_call;  ///< else what it cannot afford is left to the call, which is always checked again
};

}  // namespace libsteel::passes
