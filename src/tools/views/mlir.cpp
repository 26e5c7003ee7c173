#include "tools/views/mlir.hpp"

#include "backend/cores/build.hpp"
#include "runtime/schedule/planner.hpp"
#include "tools/views/mlir_symbols.hpp"
#include "tools/views/routes.hpp"

#include <steel/ir/pattern.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

namespace libsteel::views {
namespace mlir {
namespace {

constexpr std::int64_t max_size = 512;  ///< of a dimension in a tile's descriptor, in elements: the dialect's own limit

using Place = std::pair<int, int>;
Place place_of(Coord tile) { return {tile.col, tile.row}; }

const char* name_of(hw::Direction direction) { return direction == hw::Direction::s2mm ? "S2MM" : "MM2S"; }

std::string packet_info(int id) { return fmt::format("packet = #aie.packet_info<pkt_type = 0, pkt_id = {}>", id); }

/// The operands of `aie.dma_bd` that follow its length.
std::string layout(const ir::Vec<ir::Dim>& dims) {
  std::string steps, pads;
  for (const ir::Dim& dim : dims) {
    extend(steps, fmt::format("<size = {}, stride = {}>", dim.size, dim.stride));
    extend(pads, fmt::format("<const_pad_before = {}, const_pad_after = {}>", dim.pad_before, dim.pad_after));
  }
  if (std::ranges::any_of(dims, &ir::Dim::padded)) return fmt::format(", [{}], [{}]", steps, pads);
  return dims.empty() ? "" : fmt::format(", [{}]", steps);
}

bool is_linear(const ir::Pattern& pattern) {
  return ir::contiguous(pattern) && std::ranges::none_of(pattern.dims, &ir::Dim::padded);
}

/// The visits of `words`, counted in elements of `width` bytes; nothing if they cut an element.
std::optional<ir::Pattern> in_elements(ir::Pattern words, int width) {
  bool whole = true;
  const auto scale = [&](auto& count) {
    whole = whole && count * hw::word_bytes % width == 0;
    count = count * hw::word_bytes / width;
  };
  if (width != hw::word_bytes && (words.dims.empty() || words.dims.back().stride != 1)) words.dims.push({1, 1});
  scale(words.offset);
  for (ir::Dim& dim : words.dims) {
    if (&dim != &words.dims.back()) {
      scale(dim.stride);
    } else {
      scale(dim.size), scale(dim.pad_before), scale(dim.pad_after);
    }
    if (dim.size == 1) dim.stride = 1;
  }
  return whole ? std::optional(words) : std::nullopt;
}

/// Splits each dimension that is too long for the dialect. False if one has no factors that fit.
bool shorten(ir::Vec<ir::Dim>& dims) {
  for (int d = dims.size() - 1; d >= 0; --d) {
    if (dims[d].size <= max_size) continue;
    std::int64_t inner = max_size;
    while (dims[d].size % inner != 0) --inner;
    if (inner == 1 || dims[d].padded()) return false;
    dims.insert(d, {dims[d].size / inner, dims[d].stride * inner});
    dims[++d].size = inner;
  }
  return true;
}

/// A shim's descriptor has four places: the iteration, then three dimensions, of which only the first is of any length.
ir::Vec<ir::Dim> shim_dims(const ir::Step& step) {
  const bool iterates = step.iteration.size > 1 && step.iteration.stride != 0;
  const ir::Pattern words = ir::coalesce(step.words);
  if (!iterates && is_linear(words)) return {};
  const hw::Resources& shim = hw::resources(hw::TileKind::shim);
  ir::Vec<ir::Dim> dims = is_linear(words) ? ir::Vec<ir::Dim>{{words.count(), 1}} : step.words.dims;
  const int gap = !is_linear(words) && dims[0].size > shim.max_wrap ? 1 : 0;
  while (dims.size() < shim.dimensions) dims.insert(gap, {1, 0});
  dims.insert(0, iterates ? step.iteration : ir::Dim{1, 0});
  return dims;
}

class Writer {
 public:
  explicit Writer(const ir::Design& design) : design_(design), symbols_(design) {}

  std::string module(const ir::Sequence& sequence, const ir::Shapes& shapes, const ir::Vec<ir::Step>& steps) && {
    out_.open("module");
    out_.open(fmt::format("aie.device({})", base::text(design_.target).view()));
    const std::vector<Route> routes = trace_routes(design_.connections);
    tiles(routes);
    flows(routes);
    buffers();
    for (int index = 0; const ir::Lock& lock : design_.locks) {
      out_.line("{} = aie.lock({}, {}) {{init = {} : i32, sym_name = {}}}", symbols_.lock_values[index],
                tile_value(lock.tile), lock.id, lock.initial, symbols_.lock_symbols[index]);
      ++index;
    }
    std::map<Place, std::vector<const ir::Channel*>> dmas;
    for (const ir::Channel& channel : design_.channels)
      if (!channel.chain.empty()) dmas[place_of(channel.tile)].push_back(&channel);
    for (const auto& [place, channels] : dmas) dma(channels);
    write_kernels(out_, design_);
    for (int core = 0; core < design_.cores.size(); ++core) write_core(out_, design_, symbols_, core);
    open_sequence(sequence, shapes, steps);
    for (const ir::Step& step : steps) perform(step);
    while (out_.depth() > 0) out_.close();
    return out_.text();
  }

 private:
  void tiles(const std::vector<Route>& routes) {
    std::set<Place> used;
    const auto use = [&](const auto& all) {
      for (const auto& one : all) used.insert(place_of(one.tile));
    };
    use(design_.regions), use(design_.locks), use(design_.channels), use(design_.host_ports), use(design_.cores);
    for (const Route& route : routes) use(route.sinks), used.insert(place_of(route.source.tile));
    for (const auto& [col, row] : used) {
      // The default scheme complains of a buffer that is placed across two banks.
      const char* scheme = row == 0 ? "" : " {allocation_scheme = \"basic-sequential\"}";
      out_.line("{} = aie.tile({}, {}){}", tile_value({col, row}), col, row, scheme);
    }
  }

  void flows(const std::vector<Route>& routes) {
    const auto end = [](Endpoint at) {
      return fmt::format("{}, {} : {}", tile_value(at.tile), at.port.bundle == hw::Bundle::dma ? "DMA" : "Core",
                         at.port.number);
    };
    for (const Route& route : routes) {
      if (route.packet() < 0) {
        for (const Endpoint sink : route.sinks) out_.line("aie.flow({}, {})", end(route.source), end(sink));
        continue;
      }
      out_.open(fmt::format("aie.packet_flow({})", route.packet()));
      out_.line("aie.packet_source<{}>", end(route.source));
      for (const Endpoint sink : route.sinks) out_.line("aie.packet_dest<{}>", end(sink));
      out_.close();
    }
    for (const ir::Cascade& cascade : design_.cascades)
      out_.line("aie.cascade_flow({}, {})", tile_value(design_.cores[cascade.from].tile),
                tile_value(design_.cores[cascade.to].tile));
    for (int index = 0; const ir::HostPort& port : design_.host_ports)
      out_.line("aie.shim_dma_allocation @{}({}, {}, {})", symbols_.port_symbols[index++], tile_value(port.tile),
                name_of(port.direction), port.number);
  }

  void buffers() {
    for (int index = 0; const ir::Region& region : design_.regions) {
      const Buffer& buffer = symbols_.buffers[index++];
      if (buffer.name.empty()) continue;
      std::string tail;
      for (const std::uint8_t byte : region.initial) tail += fmt::format("{:02X}", byte);
      if (!tail.empty())
        tail =
            fmt::format(" = dense<\"0x{:0<{}}\">", tail, 2 * buffer.type.count * ir::traits(buffer.type.element).bytes);
      if (const auto name = design_.names.entries[region.name_id].name.view(); !buffer.name.starts_with(name))
        tail += fmt::format(" loc({})", quote(name));
      out_.line("%{0} = aie.buffer({1}) {{address = {2} : i32, sym_name = \"{0}\"}} : {3}{4}", buffer.name,
                tile_value(region.tile), buffer.address, buffer.type.name(), tail);
    }
  }

  void dma(const std::vector<const ir::Channel*>& channels) {
    const Coord tile = channels[0]->tile;
    out_.open(fmt::format("%dma_{}_{} = aie.{}({})", tile.col, tile.row,
                          hw::kind_of(tile) == hw::TileKind::memory ? "memtile_dma" : "mem", tile_value(tile)));
    for (int index = 0; const ir::Channel* channel : channels) {
      const auto block = [&](int link) { return fmt::format("ch{}_{}", index, link % channel->chain.size()); };
      out_.line("%ch{0} = aie.dma_start({1}, {2}, ^{3}, ^next{0}){4}", index, name_of(channel->direction),
                channel->number, block(0),
                channel->pad_word == 0
                    ? ""
                    : fmt::format(" {{pad_value = {} : i32}}", static_cast<std::int32_t>(channel->pad_word)));
      for (int link = 0; link < channel->chain.size(); ++link) {
        out_.label(block(link));
        descriptor(*channel, channel->chain[link]);
        out_.line("aie.next_bd ^{}", block(link + 1));
      }
      out_.label(fmt::format("next{}", index++));
    }
    out_.line("aie.end");
    out_.close();
  }

  void descriptor(const ir::Channel& channel, const ir::Bd& bd) {
    const auto refuse_unless = [&](bool holds, const char* what) {
      if (!holds) refuse(design_, channel.name_id, what);
    };
    refuse_unless(!bd.continues, "packets that span several descriptors");
    const Buffer& buffer = symbols_.buffers[bd.region];
    auto pattern = in_elements(ir::coalesce(bd.words), ir::traits(buffer.type.element).bytes);
    refuse_unless(pattern.has_value(), "a descriptor that moves a part of an element");
    const std::int64_t length = pattern->count();
    if (is_linear(*pattern)) pattern->dims.clear();
    refuse_unless(shorten(pattern->dims) && pattern->dims.size() <= hw::resources(channel.tile).dimensions,
                  "an access pattern with too many dimensions, once they count elements and at most 512 steps");

    // The dialect wants both locks or neither. An acquire that is not enabled does nothing, nor does a release of 0.
    const int either = std::max(bd.acquire.lock, bd.release.lock);
    const auto use = [&](ir::LockUse lock, const char* action, const char* if_absent) {
      if (lock.lock >= 0)
        out_.line("aie.use_lock({}, {}, {})", symbols_.lock_values[lock.lock], action, lock.count);
      else if (either >= 0)
        out_.line("aie.use_lock({}, {}, 0){}", symbols_.lock_values[either], action, if_absent);
    };
    use(bd.acquire, "AcquireGreaterEqual", " {acq_en = false}");
    out_.line("aie.dma_bd(%{} : {}, {}, {}{}){}", buffer.name, buffer.type.name(), pattern->offset, length,
              layout(pattern->dims), bd.packet < 0 ? "" : fmt::format(" {{{}}}", packet_info(bd.packet)));
    use(bd.release, "Release", "");
  }

  /// Host buffers are typed as words, which is what a shim counts.
  void open_sequence(const ir::Sequence& sequence, const ir::Shapes& shapes, const ir::Vec<ir::Step>& steps) {
    std::string parameters;
    for (int index = 0; index < sequence.arguments.size(); ++index) {
      if (sequence.arguments[index].access == ir::Access::scalar) continue;
      std::int64_t bytes = sequence.arguments[index].element.bytes;
      if (index == sequence.passed())
        bytes = host::scratch_bytes(sequence, steps);
      else
        for (const std::int64_t extent : shapes[index]) bytes *= extent;
      tensors_.push_back(fmt::format("%arg{} : {}", tensors_.size(), Memref::of(ir::Scalar::i32, bytes).name()));
      extend(parameters, tensors_.back());
    }
    ir::Text name = sequence.name;
    if (name.empty()) name << "sequence";
    while (std::ranges::count(design_.kernels, name, &ir::Kernel::symbol) != 0) name << "_";
    out_.open(fmt::format("aie.runtime_sequence @{}({})", quote(name.view()), parameters));
  }

  void start(const ir::Step& step) {
    const ir::HostPort& port = design_.host_ports[step.port];
    if (step.words.offset * hw::word_bytes > INT32_MAX || step.words.count() * hw::word_bytes > INT32_MAX)
      refuse(design_, port.name_id, "a transfer with an offset or a length of 2 GiB or more");
    const int task = static_cast<int>(awaited_.size());
    awaited_.push_back(false);
    const auto [owner, first] = owners_.try_emplace({port.tile.col, step.bd}, task);
    if (!first && !awaited_[owner->second]) out_.line("aiex.dma_free_task(%task{})", owner->second);
    owner->second = task;

    out_.open(fmt::format("%task{} = aiex.dma_configure_task_for @{}", task, symbols_.port_symbols[step.port]));
    out_.line("aie.dma_bd({}, {}, {}{}) {{bd_id = {} : i32{}}}", tensors_[step.buffer], step.words.offset,
              step.words.count(), layout(shim_dims(step)), step.bd,
              port.packet < 0 ? "" : ", " + packet_info(port.packet));
    out_.line("aie.end");
    std::string attributes = step.token ? "issue_token = true" : "";
    if (step.repeats > 1) extend(attributes, fmt::format("repeat_count = {} : i32", step.repeats - 1));
    out_.close(attributes.empty() ? "" : fmt::format(" {{{}}}", attributes));
    out_.line("aiex.dma_start_task(%task{})", task);
    if (step.token) tokens_[step.port].push_back(task);
  }

  void perform(const ir::Step& step) {
    switch (step.kind) {
      case ir::Step::Kind::start:
        return start(step);
      case ir::Step::Kind::await: {
        std::deque<int>& tasks = tokens_[step.port];
        out_.line("aiex.dma_await_task(%task{})", tasks.at(0));
        awaited_[tasks[0]] = true;
        return tasks.pop_front();
      }
      case ir::Step::Kind::write_word:
        return out_.line("aiex.npu.rtp_write(@{}, {}, {})", symbols_.buffers[step.target].name, step.word,
                         static_cast<std::int32_t>(step.value));
      case ir::Step::Kind::write_lock:
        return out_.line("aiex.set_lock({}, {})", symbols_.lock_values[step.target], step.value);
    }
  }

  const ir::Design& design_;
  Symbols symbols_;
  Lines out_;
  std::vector<std::string> tensors_;       ///< each host buffer's value and type
  std::vector<bool> awaited_;              ///< by task
  std::map<Place, int> owners_;            ///< the last task of each column and descriptor
  std::map<int, std::deque<int>> tokens_;  ///< by host port, the tasks whose token is still to be taken
};

}  // namespace
}  // namespace mlir

std::string write_mlir(const ir::Design& design, int sequence, const ir::Shapes& shapes) {
  const ir::Vec<ir::Step> steps = host::plan_call(design, sequence, shapes);
  return mlir::Writer(backend::with_rounding_decided(design)).module(design.sequences[sequence], shapes, steps);
}

}  // namespace libsteel::views
