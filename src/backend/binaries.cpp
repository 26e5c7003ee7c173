#include "backend/binaries.hpp"

#include "backend/cores/build.hpp"
#include "backend/lower.hpp"
#include "base/disk.hpp"
#include "formats/bytes.hpp"
#include "formats/elf.hpp"
#include "formats/read_image.hpp"

#include <steel/aie/steel_core_abi.h>
#include <steel/target/registers.hpp>

#include <elf.h>

#include <algorithm>
#include <ranges>

// The linker puts this at the start of the library.
extern "C" const Elf64_Ehdr __ehdr_start;  // NOLINT(readability-identifier-naming)

namespace libsteel::backend {
namespace {

using formats::Part;
using formats::PartKind;

std::string machine_name(unsigned machine) {
  if (machine == EM_X86_64) return "x86-64";
  return machine == EM_AARCH64 ? "AArch64" : fmt::format("ELF machine {}", machine);
}

void check_runs_here(const Part& core) {
  if (const unsigned machine = formats::read_elf(core.content).machine; machine != __ehdr_start.e_machine)
    fail("the package's cores for the simulator are for {}, but this program is for {}", machine_name(machine),
         machine_name(__ehdr_start.e_machine));
  if (core.services_bytes > sizeof(SteelCoreServices))
    fail("the package's cores for the simulator need a newer steel than this one");
}

}  // namespace

bool processor_has(std::string_view level) {
#ifdef __x86_64__
  if (level == "x86-64-v2") return __builtin_cpu_supports("x86-64-v2");
  if (level == "x86-64-v3") return __builtin_cpu_supports("x86-64-v3");
  if (level == "x86-64-v4") return __builtin_cpu_supports("x86-64-v4");
#endif
  return level.empty();
}

Binaries::Binaries(const ir::Design& design, std::span<const Part> package, std::size_t index)
    : design_(design), parts_(std::in_place) {
  for (const Part& part : package)
    if (part.design == index) parts_->push_back(part);
}

bool Binaries::package_keeps_state() const {
  return std::ranges::count(*parts_, PartKind::kernel_state, &Part::kind) > 0;
}

WholeXclbin Binaries::xclbin() const {
  if (design_.cores.empty()) return {formats::write_xclbin(make_xclbin(design_))};
  if (!parts_) {
    const CoreBinaries cores = build_machine_code(design_);
    return {formats::write_xclbin(make_xclbin(design_, cores.files)), cores.keep_state};
  }
  const auto part = std::ranges::find(*parts_, PartKind::xclbin, &Part::kind);
  if (part == parts_->end()) fail("the package has no cores for the NPU; make it without `--for simulator`");
  check_cores_are_real(formats::read_xclbin(part->content));
  return {{part->content.begin(), part->content.end()}, package_keeps_state()};
}

CoreBinaries Binaries::stand_ins(const std::optional<Machine>& timed) const {
  if (timed || !parts_ || design_.programs.empty()) return build_stand_ins(design_, "native", timed);
  for (const std::string_view level : cpu_levels | std::views::reverse | std::views::filter(processor_has)) {
    std::vector<std::string> programs;
    for (const Part& part : *parts_) {
      if (part.kind != PartKind::simulator_core || part.cpu != level || part.program != programs.size()) continue;
      check_runs_here(part);
      programs.emplace_back(as_text(part.content));
    }
    if (std::ssize(programs) == design_.programs.size()) return {programs, package_keeps_state()};
    if (!programs.empty())
      fail("the package is corrupt: it has {} of the design's {} programs", programs.size(), design_.programs.size());
  }
  const auto other = std::ranges::find(*parts_, PartKind::simulator_core, &Part::kind);
  if (other == parts_->end()) fail("the package has no cores for the simulator; make it without `--for npu`");
  fail("the package's cores for the simulator need a processor of level '{}', which this one is not", other->cpu);
}

Contents::Contents(std::span<const std::uint8_t> bytes) {
  if (formats::looks_like_package(bytes)) parts = formats::read_package(bytes);
  designs = formats::read_image(parts.empty() ? bytes : parts[0].content);
}

Binaries Contents::binaries(const ir::Design& design) const {
  return parts.empty() ? Binaries(design) : Binaries(design, parts, &design - designs.data());
}

void check_cores_are_real(const formats::Xclbin& xclbin) {
  if (!setting(toolchain_setting).empty()) return;
  for (const formats::Write& write : xclbin.configuration) {
    const std::string_view text(reinterpret_cast<const char*>(write.words.data()), write.words.size() * hw::word_bytes);
    if (hw::kind_of(hw::address::tile(write.address)) == hw::TileKind::compute &&
        hw::address::offset.get(write.address) == hw::program_memory && text.starts_with(foreign_mark))
      fail("the cores were built by a toolchain for tests, so an NPU cannot run them; build them with Peano");
  }
}

}  // namespace libsteel::backend
