#include "backend/binaries.hpp"
#include "backend/cores/build.hpp"
#include "backend/cores/kernels.hpp"
#include "backend/cores/peano.hpp"
#include "backend/cores/stack.hpp"
#include "base/disk.hpp"
#include "formats/bytes.hpp"

#include <steel/target/tile.hpp>

#include <elf.h>

namespace libsteel::backend {
namespace {

using formats::Elf;

constexpr const char* stack_symbol = "_sp_start_value_DM_stack";  ///< as Peano's start-up code knows it

std::uint32_t address_of(const ir::Design& design, const ir::CoreConfig& core, int region) {
  return hw::seen_address(core.tile, design.regions[region].tile, design.regions[region].address);
}

/// Static data comes first, and the stack, which grows upward, has all the rest. The lengths are far too large, so that
/// the refusal is ours, with the numbers.
std::string linker_script(std::uint32_t data, std::uint32_t table) {
  return fmt::format(R"(MEMORY {{
  program (RX) : ORIGIN = 0, LENGTH = {0:#x}
  data (!RX) : ORIGIN = {0:#x}, LENGTH = 0x40000000
}}
ENTRY(__start)
steel_table = {1:#x};
SECTIONS {{
  .text : {{ *crt0.o(.text*) *(.text*) . = ALIGN(16); }} > program
  .data : {{ *(.data*) *(.rodata*) }} > data
  .ctors : {{ KEEP(*(.ctors* .init_array*)) }} > data
  .bss : ALIGN(4) {{ *(.bss*) *(COMMON) }} > data
  {2} = ALIGN(MAX(., {0:#x}), {3});
  /DISCARD/ : {{ *(.eh_frame*) *(.note*) }}
}}
)",
                     data, table, stack_symbol, hw::buffer_alignment);
}

void check_kind(const Elf& elf, const CoreToolchain& toolchain) {
  if (elf.wide || elf.type != ET_EXEC || elf.machine != toolchain.machine || elf.entry != 0)
    fail("'{}' did not make a 32-bit executable for machine {} that starts at address 0", toolchain.tools.compiler,
         toolchain.machine);
  if (elf.machine != aie_machine &&
      (elf.segments.empty() || !as_text(elf.segments[0].content).starts_with(foreign_mark)))
    fail("the start-up code of a toolchain for tests must begin with '{}'", foreign_mark);
}

void check_program(const Elf& elf, std::uint32_t data, std::string_view worker) {
  std::uint64_t end = 0;
  for (const Elf::Segment& segment : elf.segments)
    if (segment.address < data) end = std::max(end, segment.address + segment.bytes);
  if (end > hw::program_bytes)
    fail<ProgramTooLarge>(
        "the program of {} takes {} bytes, but a core holds {}; unroll less, or share its kernels among more workers",
        worker, end, hw::program_bytes);
  if (const Elf::Section* constructors = elf.section(".ctors"); constructors && !constructors->content.empty())
    fail("a kernel of {} has a global whose initializer must run, and a core runs none; make it constinit", worker);
}

std::uint64_t static_bytes(const Elf& elf, std::uint32_t data, std::string_view worker) {
  const Elf::Symbol* stack = elf.definition(stack_symbol);
  if (stack == nullptr || stack->value < data) fail("the linker gave {} no stack", worker);
  for (const Elf::Segment& segment : elf.segments)
    if (segment.address + segment.bytes > stack->value)
      fail("a kernel of {} has a section of its own, which would lie in the stack at {:#x}", worker, stack->value);
  return stack->value - data;
}

void check_fit(const ir::Design& design, const ir::CoreConfig& core, const Elf& elf) {
  const std::string worker(design.names(core.name_id).view());
  const std::uint32_t data = address_of(design, core, core.data);
  check_program(elf, data, worker);

  std::map<std::string_view, int> kernels;
  for (const int index : kernels_called(design.programs[core.program]))
    kernels[design.kernels[index].symbol.view()] = design.kernels[index].stack_bytes;
  const StackNeed stack = measure_stack(elf, kernels);
  if (!stack.recursive.empty())
    fail(
        "the stack of {} cannot be measured, as '{}' is recursive; declare it with Kernel::needs(stack) on kernel '{}'",
        worker, stack.recursive, stack.kernel);

  const std::uint64_t statics = static_bytes(elf, data, worker), room = design.regions[core.data].bytes;
  if (stack.bytes + statics <= room) return;
  const std::string_view kernel = stack.kernel.empty() && !kernels.empty() ? kernels.begin()->first : stack.kernel;
  fail("{} needs {} bytes, {} of stack and {} of static data, but its core has {} left; declare them with {}", worker,
       stack.bytes + statics, stack.bytes, statics, room,
       kernel.empty() ? fmt::format("Worker::stack({})", stack.bytes + statics)
                      : fmt::format("Kernel::needs({}, {}) on kernel '{}'", stack.bytes, statics, kernel));
}

}  // namespace

CoreBinaries build_machine_code(const ir::Design& undecided) {
  if (undecided.cores.empty()) return {};
  const CoreToolchain toolchain = core_toolchain(undecided.target.generation);
  const ir::Design design = with_rounding_decided(undecided);
  const CompiledPrograms programs = compile_programs(design, toolchain.tools);

  std::vector<Job> links;
  for (const ir::CoreConfig& core : design.cores) {
    Job& link = links.emplace_back(programs.links[core.program]);
    link.files["core.ld"] = linker_script(address_of(design, core, core.data), address_of(design, core, core.table));
    link.arguments.insert(link.arguments.end(), toolchain.link_flags.begin(), toolchain.link_flags.end());
    link.arguments.insert(link.arguments.end(), {"-Wl,--gc-sections", "-Wl,--emit-relocs", "-Wl,-T,core.ld"});
  }
  CoreBinaries built{{}, programs.keep_state(design)};
  for (Product& linked : run_jobs(toolchain.tools, links)) built.files.push_back(std::move(linked.bytes));
  for (int index = 0; index < design.cores.size(); ++index) {
    const Elf elf = formats::read_elf(as_bytes(built.files[index]));
    check_kind(elf, toolchain);
    check_fit(design, design.cores[index], elf);
  }
  return built;
}

}  // namespace libsteel::backend
