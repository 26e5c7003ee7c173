#include "backend/lower.hpp"
#include "backend/writes.hpp"

namespace libsteel::backend {
namespace {

using Instructions = std::vector<formats::Instruction>;

constexpr int shim_cache = 2;  ///< the AXI cache attribute that AMD's compiler gives host transfers

void start(Target target, const ir::HostPort& port, const ir::Step& step, Instructions& out) {
  // The address stays zero: the firmware's patch overwrites it, but XRT's adds to it.
  hw::Descriptor bd = describe(port.tile, step.words, port.packet);
  bd.burst = hw::longest_burst(target.generation);
  bd.cache = shim_cache;
  if (step.iteration.size > 1 && step.iteration.stride != 0) {
    bd.iteration_count = step.iteration.size;
    bd.iteration_step = step.iteration.stride;
  }
  formats::Write descriptor = write_descriptor(port.tile, step.bd, bd);
  const formats::Patch patch{descriptor.address + hw::word_bytes, static_cast<std::uint64_t>(step.buffer),
                             static_cast<std::uint64_t>(step.words.offset) * hw::word_bytes};
  out.emplace_back(std::move(descriptor));
  out.emplace_back(patch);
  if (step.token) {
    const hw::Field id = hw::channel_control::packet_id;
    out.emplace_back(write_word(port.tile, hw::channel_control::at(hw::TileKind::shim, port.direction, port.number),
                                id.put(hw::controller_ids[port.tile.row]), id.mask()));
  }
  out.emplace_back(write_start(port.tile, port.direction, port.number, step.bd, step.repeats, step.token));
}

std::size_t instructions_in(const ir::Step& step) {
  return step.kind != ir::Step::Kind::start ? 1 : step.token ? 4 : 3;
}

}  // namespace

std::vector<std::size_t> value_instructions(const ir::Vec<ir::Step>& steps) {
  std::vector<std::size_t> numbers;
  numbers.reserve(steps.size());
  std::size_t first = 0;
  for (const ir::Step& step : steps) {
    numbers.push_back(step.kind == ir::Step::Kind::start ? first + 1 : first);  // a patch follows its descriptor
    first += instructions_in(step);
  }
  return numbers;
}

formats::InstructionStream make_instructions(const ir::Design& design, const ir::Vec<ir::Step>& steps) {
  Instructions out;
  std::size_t count = 0;
  for (const ir::Step& step : steps) count += instructions_in(step);
  out.reserve(count);
  for (const ir::Step& step : steps) {
    switch (step.kind) {
      case ir::Step::Kind::start:
        start(design.target, design.host_ports[step.port], step, out);
        break;
      case ir::Step::Kind::await: {
        const ir::HostPort& port = design.host_ports[step.port];
        out.emplace_back(formats::Sync{port.tile, port.direction, port.number});
        break;
      }
      case ir::Step::Kind::write_word: {
        const ir::Region& region = design.regions[step.target];
        out.emplace_back(write_word(region.tile, region.address + step.word * hw::word_bytes, step.value));
        break;
      }
      case ir::Step::Kind::write_lock:
        out.emplace_back(write_lock(design.locks[step.target].tile, design.locks[step.target].id, step.value));
        break;
    }
  }
  return {design.target, std::move(out)};
}

}  // namespace libsteel::backend
