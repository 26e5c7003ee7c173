#pragma once

#include <steel/ir/kernel.hpp>

#include <string>
#include <string_view>

/// A C symbol carries no types, so the kernel's own compiler writes its prototype into the object, as text.
namespace libsteel::backend {

/// Goes before the user's source, out of reach of its macros.
extern const std::string_view prototype_recorder;

/// Goes after it.
std::string record_prototype(const ir::Kernel& kernel);

/// Throws `Error`, giving both, if `object` records another prototype than `kernel` declares.
void check_prototype(const ir::Kernel& kernel, std::string_view object);

}  // namespace libsteel::backend
