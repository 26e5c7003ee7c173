#include "backend/cores/symbolize.hpp"

#include "backend/cores/cache.hpp"
#include "backend/cores/process.hpp"
#include "base/disk.hpp"

#include <steel/base/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <vector>

namespace libsteel::backend {
namespace {

/// Two lines for each frame, inlined ones included: its function, then its file and line.
std::string frames_at(std::span<const std::uint8_t> stand_in, std::span<const std::uintptr_t> addresses) {
  const std::optional<std::string> program = find_program("addr2line");
  if (!program || addresses.empty()) return {};
  std::vector<std::string> command{*program, "--inlines", "--functions", "--exe=core.so"};
  for (const std::uintptr_t address : addresses) command.push_back(fmt::format("{:#x}", address));
  try {
    const Cache cache;
    const TempDir folder = cache.temp_dir();
    cache.write(folder.path() + "/core.so", as_text(stand_in));
    const Outcome outcome = run(command, folder.path());
    return outcome.succeeded ? outcome.output : "";
  } catch (const Error&) {
    return {};  // the fault itself is what the caller must hear of
  }
}

bool is_users(std::string_view place) {
  for (const std::string_view other : {"/steel/aie/", "/include/c++/", "steel_core.cpp:", "??:"})
    if (place.find(other) != std::string_view::npos) return false;
  return !place.ends_with(":?") && !place.ends_with(":0");
}

}  // namespace

std::string place_in_kernels(std::span<const std::uint8_t> stand_in, std::span<const std::uintptr_t> addresses,
                             std::span<const std::string> kernels) {
  std::string kernel, line;
  std::istringstream frames(frames_at(stand_in, addresses));
  for (std::string function, place; std::getline(frames, function) && std::getline(frames, place);) {
    function.resize(std::min(function.find('.'), function.size()));  // a compiler moves faults to "f.cold"
    place.resize(std::min(place.find(" (discriminator"), place.size()));
    if (std::ranges::count(kernels, function) > 0) kernel = function;
    if (line.empty() && is_users(place)) line = fmt::format(" ({})", place.substr(place.rfind('/') + 1));
  }
  // A crash gives one address, which may lie in a function that the kernel has called.
  if (kernel.empty() && !line.empty() && kernels.size() == 1) kernel = kernels[0];
  if (kernel.empty()) return line.empty() ? "" : "in a kernel" + line;
  return fmt::format("in kernel '{}'{}", kernel, line);
}

}  // namespace libsteel::backend
