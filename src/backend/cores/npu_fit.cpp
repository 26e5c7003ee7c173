#include "backend/cores/npu_fit.hpp"

#include "backend/cores/kernels.hpp"
#include "base/messages.hpp"

#include <boost/core/demangle.hpp>

#include <algorithm>

namespace libsteel::backend {
namespace {

/// What the host's frames may hold that a core keeps in its much larger registers. Only the rest counts.
constexpr std::uint64_t host_spill_bytes = 4096;

constexpr std::string_view in_peano[] = {"abs",     "labs",     "llabs",   "div",     "ldiv",    "lldiv",   "fabs",
                                         "fabsf",   "fabsl",    "bcmp",    "bzero",   "isalnum", "isalpha", "isblank",
                                         "iscntrl", "isdigit",  "isgraph", "islower", "isprint", "ispunct", "isspace",
                                         "isupper", "isxdigit", "tolower", "toupper"};
/// No core can print, or report a failed assertion, but a kernel may do so while it is debugged.
constexpr std::string_view for_debugging[] = {"puts",   "putchar", "putc",   "fputc",  "fputs",
                                              "fwrite", "fflush",  "stdout", "stderr", "abort"};
/// Peano's, steel's own, the host compiler's helpers, and those of <iostream>.
constexpr std::string_view harmless_prefixes[] = {"mem",
                                                  "str",
                                                  "steel_",
                                                  "__",
                                                  "_GLOBAL_OFFSET_TABLE_",
                                                  "_Unwind",
                                                  "_ZSt4c",
                                                  "_ZNSo",
                                                  "_ZStls",
                                                  "_ZSt16__ostream",
                                                  "_ZSt4endl",
                                                  "_ZSt5flush",
                                                  "_ZNKSt5ctype",
                                                  "_ZNSt9basic_ios",
                                                  "_ZSt16__throw_bad_cast",
                                                  "_ZSt9terminate"};

bool runs_on_a_core(std::string_view function) {
  if (function.starts_with("__cxa_throw") || function == "strdup" || function == "memalign") return false;
  return std::ranges::count(in_peano, function) > 0 || std::ranges::count(for_debugging, function) > 0 ||
         function.ends_with("printf") ||
         std::ranges::any_of(harmless_prefixes, [&](std::string_view prefix) { return function.starts_with(prefix); });
}

}  // namespace

void check_fits_npu(const ir::Design& design, int program, const KernelCode& code) {
  std::set<std::string_view> kernels;
  std::string_view largest;
  std::uint64_t most = 0;
  for (const int index : kernels_called(design.programs[program])) {
    const ir::Kernel& kernel = design.kernels[index];
    // The host's object of a prebuilt kernel says nothing of the NPU's.
    if (!kernel.must_fit_npu || design.sources[kernel.source].kind == ir::SourceKind::prebuilt) continue;
    kernels.insert(kernel.symbol.view());
    const KernelUses uses = code.uses_of({kernel.symbol.view()});
    if (const auto call = std::ranges::find_if_not(uses.library_calls, runs_on_a_core);
        call != uses.library_calls.end())
      fail(
          "kernel '{}' calls '{}', which the libraries of an NPU's cores lack; use the AIE API, or "
          "declare the kernel simulator_only()",
          kernel.symbol.view(), boost::core::demangle(call->c_str()));
    if (uses.static_bytes + uses.stack_bytes < most) continue;
    most = uses.static_bytes + uses.stack_bytes;
    largest = kernel.symbol.view();
  }

  const KernelUses uses = code.uses_of(kernels);
  const std::uint64_t stack = uses.stack_bytes - std::min(uses.stack_bytes, host_spill_bytes);
  for (const ir::CoreConfig& core : design.cores) {
    const std::uint64_t room = design.regions[core.data].bytes;
    if (core.program != program || stack + uses.static_bytes <= room) continue;
    fail(
        "{} needs at least {} bytes, {} of stack and {} of static data, but its core has {} left; "
        "use less, or declare them with Kernel::needs(stack, static) on kernel '{}'",
        design.names(core.name_id), stack + uses.static_bytes, stack, uses.static_bytes, room, largest);
  }
}

}  // namespace libsteel::backend
