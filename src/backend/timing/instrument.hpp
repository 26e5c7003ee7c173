#pragma once

#include "backend/timing/charges.hpp"

#include <span>
#include <string>
#include <string_view>

/// The cycle model of a core's code. docs/cycle-model.md explains it.
namespace libsteel::timing {

/// Make Clang optimize a source much as Peano would, and print the result with the AIE API's operations still in it.
std::span<const char* const> clang_flags();

/// That output, changed so that it adds the cycles that the core would take to `steel_aie::work` as it runs.
std::string instrument(std::string_view assembly, CoreModel core);

}  // namespace libsteel::timing
