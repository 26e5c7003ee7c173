#pragma once

#include "expr/compiler/compilation.hpp"

#include <vector>

namespace libsteel::arrays {

/// Consecutive operations of a function, as a function of their own.
struct Part {
  Module module;
  Vec<Input> inputs;
  /// What its call takes, its arguments first. These count the whole function's arguments, then its results, and then
  /// the values that are carried from part to part.
  Vec<int> passed;
};

struct Cut {
  std::vector<Part> parts;
  Vec<Input> carried;  ///< by operation; one without a type is not carried
  base::Failure failure;
};

/// Cuts a function that is too large for one configuration into parts that fit, each as long as it can be. None takes
/// more than `most_tensors` arguments and results. No cut crosses a value whose rows depend on the call, unless later
/// parts can read it again from a cache or slice it again.
Cut cut(const Module& module, const Vec<Input>& inputs, const Settings& settings, int most_tensors);

}  // namespace libsteel::arrays
