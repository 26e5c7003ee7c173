#include "tools/cli/listing.hpp"

#include <steel/ir/print.hpp>

namespace libsteel::cli {
namespace {

using ir::Design;

std::string joined(const auto& items, std::string_view separator, const auto& show) {
  std::string text;
  for (const auto& item : items) text += (&item == items.begin() ? "" : std::string(separator)) + show(item);
  return text;
}

/// " name=value", or nothing for -1, which stands for "none".
std::string if_any(const char* name, int value) { return value < 0 ? "" : spell(" ", name, "=", value); }

std::string show_pattern(const ir::Pattern& pattern) {
  const auto show_dim = [](const ir::Dim& dim) {
    return spell(dim.size, ":", dim.stride, dim.padded() ? spell(" pad ", dim.pad_before, "+", dim.pad_after) : "");
  };
  return fmt::format("{} + [{}]", pattern.offset, joined(pattern.dims, ", ", show_dim));
}

std::string show_argument(const ir::Argument& argument) {
  if (argument.access == ir::Access::scalar) return spell(argument.element);
  constexpr const char* access[] = {"in", "out", "inout", "", "scratch"};
  const auto show_extent = [](std::int64_t extent) { return extent == ir::dynamic_extent ? "?" : spell(extent); };
  return spell(access[static_cast<int>(argument.access)], " ", argument.element, "[",
               joined(argument.shape, "x", show_extent), "]");
}

void list_code(Listing& out, const Design& design, const ir::Code& code) {
  ir::for_each_line(code, design.names,
                    [&](int depth, const ir::Text& line) { out.line(2 + depth, "{}", line.view()); });
}

void list_memory(Listing& out, const Design& design) {
  int index = 0;
  for (const ir::Region& region : design.regions)
    out.line(1, "region {}: {} {:#07x}, {} bytes{}, of {}", index++, region.tile, region.address, region.bytes,
             region.initial.empty() ? "" : ", initialized", design.names(region.name_id));
  constexpr const char* roles[] = {"space", "data", "parameters", "value"};
  index = 0;
  for (const ir::Lock& lock : design.locks)
    out.line(1, "lock {}: {} id {}, starts at {}, {} of {}", index++, lock.tile, lock.id, lock.initial,
             roles[static_cast<int>(lock.role)], design.names(lock.name_id));
}

void list_channels(Listing& out, const Design& design) {
  const auto lock_use = [](const char* verb, ir::LockUse use) {
    return use.lock < 0 ? "" : spell(", ", verb, " ", use.count, " of lock ", use.lock);
  };
  for (const ir::Channel& channel : design.channels) {
    out.line(1, "channel {} {} {}: {}{}", channel.tile, name_of(channel.direction), channel.number,
             design.names(channel.name_id), if_any("stream", channel.stream));
    for (const ir::Bd& bd : channel.chain)
      out.line(2, "descriptor {}: words {} of region {}{}{}{}{}", bd.id, show_pattern(bd.words), bd.region,
               lock_use("takes", bd.acquire), lock_use("gives", bd.release), if_any("packet", bd.packet),
               bd.continues ? " continues" : "");
  }
  int index = 0;
  for (const ir::HostEnd& end : design.host_ends) {
    const ir::HostPort& port = design.host_ports[end.port];
    out.line(1, "host end {}: {} {} {}, {}, {}-byte objects of {}{}{}", index++, port.tile, name_of(port.direction),
             port.number, design.names(end.name_id), end.object_bytes, end.element, if_any("stream", port.stream),
             if_any("packet", port.packet));
  }
}

void list_routes(Listing& out, const Design& design) {
  for (const ir::Connection& link : design.connections)
    out.line(1, "switch {}: {} -> {}{}{}", link.tile, link.slave, link.master,
             link.stream < 0 ? " tokens" : if_any("stream", link.stream),
             link.arbiter < 0 ? ""
                              : spell(" packet=", link.packet, " arbiter=", link.arbiter, " select=", link.select,
                                      link.drop_header ? " drop_header" : ""));
  for (const ir::Cascade& cascade : design.cascades)
    out.line(1, "cascade: {} -> {}", design.cores[cascade.from].tile, design.cores[cascade.to].tile);
}

void list_cores(Listing& out, const Design& design) {
  for (const ir::CoreConfig& core : design.cores) {
    out.line(1, "core {}: {}, program {}, table in region {}, stack and data in region {}{}{}", core.tile,
             design.names(core.name_id), core.program, core.table, core.data, if_any("stream_in", core.stream_in),
             if_any("stream_out", core.stream_out));
    int index = 0;
    for (const ir::Slot& slot : core.slots)
      out.line(2, "slot {}: {}, regions [{}]{}{}", index++, design.names(slot.name_id),
               joined(slot.objects, ", ", [](int region) { return spell(region); }),
               if_any("acquire_lock", slot.acquire), if_any("release_lock", slot.release));
  }
  for (const ir::ParameterCopy& copy : design.parameters)
    out.line(1, "{}: word {} of slot {} of core {}", design.names(copy.name_id), copy.word, copy.slot,
             design.cores[copy.core].tile);
}

void list_kernels(Listing& out, const Design& design) {
  const auto show = [](const ir::KernelArgument& argument) {
    return spell(argument.read_only ? "const " : "", argument.element,
                 argument.count > 0 ? spell("[", argument.count, "]") : "");
  };
  int index = 0;
  for (const ir::Kernel& kernel : design.kernels) {
    const ir::Source& source = design.sources[kernel.source];
    const std::string_view origin[] = {"source text", source.content.view(), "prebuilt objects"};
    out.line(1, "kernel {}: {}({}), from {}", index++, kernel.symbol.view(), joined(kernel.arguments, ", ", show),
             origin[static_cast<int>(source.kind)]);
  }
}

}  // namespace

void list(Listing& out, const Design& design) {
  out.line(0, "image for {}", design.target);
  for (const ir::Text& claim : design.unproved) out.line(1, "unproved: {}", claim.view());
  for (const ir::Sequence& sequence : design.sequences) {
    out.line(1, "sequence {}({})", sequence.name.view(), joined(sequence.arguments, ", ", show_argument));
    list_code(out, design, sequence.code);
  }
  list_cores(out, design);
  for (int index = 0; index < design.programs.size(); ++index) {
    out.line(1, "program {}", index);
    list_code(out, design, design.programs[index]);
  }
  list_kernels(out, design);
  list_memory(out, design);
  list_channels(out, design);
  list_routes(out, design);
}

void list(Listing& out, const backend::Contents& contents) {
  if (!contents.parts.empty()) out.line(0, "package: {} parts", contents.parts.size());
  for (const formats::Part& part : contents.parts) {
    const std::string target =
        part.design < contents.designs.size() ? spell(contents.designs[part.design].target) : "?";
    if (part.kind == formats::PartKind::image)
      out.line(1, "image: {} bytes", part.content.size());
    else if (part.kind == formats::PartKind::xclbin)
      out.line(1, "xclbin for {}: {} bytes", target, part.content.size());
    else
      out.line(1, "program {} of {} for the simulator, on cpu {}: {} bytes", part.program, target,
               part.cpu.empty() ? "any" : part.cpu, part.content.size());
  }
  for (const ir::Design& design : contents.designs) list(out, design);
}

}  // namespace libsteel::cli
