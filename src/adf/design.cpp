// Records a graph through steel's builder. All fifos and buffers hold 32-bit words.
#include "adf/sources.hpp"

#include <steel/compile.hpp>

#include <algorithm>
#include <map>
#include <numeric>

namespace steel_adf {
namespace {

namespace ir = steel::ir;
using ir::Opcode;
using ir::Ref;
using ir::Scalar;
using libsteel::base::text;

constexpr ir::Element word{Scalar::u32, 4};
/// Far more than a core has, so that the compiler refuses it and no sum overflows.
constexpr unsigned max_stack_bytes = 1U << 20;

class Lowering {
 public:
  Lowering(ir::Builder& builder, const Network& network, const Sources& sources)
      : builder_(builder), network_(network), sources_(sources) {}

  void record() {
    for (const Net& net : network_.nets) add_net(net);
    std::vector<ir::Id<ir::Worker>> workers;
    workers.reserve(network_.cores.size());
    for (int core = 0; core < std::ssize(network_.cores); ++core) workers.push_back(add_core(core));
    for (const Net& net : network_.nets)
      if (network_.first_of(net).spec.carrier == Carrier::cascade)
        builder_.add_cascade(workers[network_.core_of(net.producer)], workers[network_.core_of(net.consumers[0])]);
    builder_.add_sequence({"main"}, [&] { record_call(); });
  }

 private:
  using End = ir::Id<ir::End>;

  /// Messages point to the line that created the kernel.
  [[nodiscard]] ir::Label label(const std::string& name, int node) const {
    return {name, network_.nodes[node].record->where};
  }

  void add_net(const Net& net) {
    const Port& first = network_.first_of(net);
    const std::string name = net.source->io != nullptr ? net.source->io->name : network_.short_name_of(first);
    const Carrier carrier = first.spec.carrier;
    for (std::uint32_t at = 0; carrier == Carrier::parameters && at < 4 + first.spec.block; at += 4)
      parameters_[net.scalar + at / 4] = builder_.add_parameter(label(name, first.node));
    if (carrier == Carrier::none || carrier == Carrier::cascade || carrier == Carrier::parameters) return;

    // Fifos that share a channel take turns on it, one object each.
    const std::int64_t host_words =
        network_.shares_channels && net.scalar >= 0 ? network_.words_per_iteration(first) : 1;
    std::int64_t words = host_words;
    for (const int end : net.ends()) words = std::lcm(words, std::max(network_.ports[end].spec.unit / 4, 1U));
    const auto fifo = builder_.add_fifo(label(name, first.node), word, words, 2);
    for (const int index : net.ends()) {
      const Port& port = network_.ports[index];
      const std::int64_t size = port.spec.carrier == Carrier::port ? words : port.spec.unit / 4;
      const End end = ends_[index] =
          port.spec.output ? builder_.producer(fifo, size) : builder_.add_consumer(fifo, size);
      port.spec.carrier == Carrier::port ? builder_.use_stream_port(end) : builder_.set_depth(end, port.depth);
      if (port.spec.carrier != Carrier::ring) continue;
      builder_.leave_to_kernels(end);
      if (!network_.why_dynamic.empty()) builder_.use_dma(fifo);  // the simulator stretches streams, and not memory
    }
    if (net.scalar >= 0)
      host_ends_[net.scalar] =
          net.producer < 0 ? builder_.producer(fifo, host_words) : builder_.add_consumer(fifo, host_words);
  }

  ir::Id<ir::Worker> add_core(int index) {
    const CoreAssignment& core = network_.cores[index];
    const std::string memory_name = "ports of " + core.name, count_name = "iterations of " + core.name;
    const auto memory = builder_.add_buffer(label(memory_name, core.nodes[0]), word, core.memory_bytes / 4);
    if (std::ranges::any_of(core.ports, [&](int port) { return network_.ports[port].spec.state != 0; }))
      builder_.set_initial(memory, ir::Vec<std::uint8_t>(static_cast<int>(core.memory_bytes)));
    parameters_[index] = builder_.add_parameter(label(count_name, core.nodes[0]));

    const auto worker = builder_.add_worker(label(core.name, core.nodes[0]), [&] {
      memory_ = builder_.bind(memory);
      memory_words_ = static_cast<int>(core.memory_bytes / 4);
      for (const int port : carried_by(core.ports, Carrier::ring)) builder_.bind(ends_[port]);
      for (const int node : core.nodes) call(node, "_start", {}, {});
      builder_.open_forever({});
      const Ref iterations = builder_.bind(parameters_[index], Scalar::i32);
      for (const int port : carried_by(core.ports, Carrier::parameters))
        for (std::uint32_t at = 0; at < 4 + network_.ports[port].spec.block; at += 4)
          builder_.bind(parameters_[network_.nets[network_.ports[port].net].scalar + at / 4], Scalar::u32);
      for (const int port : carried_by(core.ports, Carrier::port)) builder_.bind(ends_[port]);
      const Ref done = builder_.open_loop(Scalar::i32, iterations, {});
      record_iteration(core, builder_.operation(Opcode::subtract, Scalar::i32, iterations, done));
      builder_.close();
      builder_.close();
    });
    if (core.tile) builder_.pin(worker, *core.tile);
    unsigned stack = 0;
    for (const int node : core.nodes) stack = std::max(stack, network_.nodes[node].record->stack_bytes);
    builder_.set_stack(worker, static_cast<int>(std::min(stack, max_stack_bytes)));
    return worker;
  }

  [[nodiscard]] std::vector<int> carried_by(std::vector<int> ports, Carrier carrier) const {
    std::erase_if(ports, [&](int port) { return network_.ports[port].spec.carrier != carrier; });
    return ports;
  }

  Ref small(std::int64_t value) { return builder_.constant(Scalar::i32, value); }
  Ref wide(std::int64_t value) { return builder_.constant(Scalar::i64, value); }
  void store(std::uint32_t place, Ref value) {
    builder_.store(builder_.load(memory_, Scalar::u32, memory_words_, {{{}, place}, false, {}}), Scalar::u32,
                   builder_.operation(Opcode::cast, Scalar::u32, value));
  }

  /// `left` counts this iteration too.
  void record_iteration(const CoreAssignment& core, Ref left) {
    std::vector<Ref> counts, times;
    std::int64_t calls = 0;
    for (const int index : core.nodes) {
      const Node& node = network_.nodes[index];
      const Ref count = builder_.operation(Opcode::multiply, Scalar::i32, left, small(node.repeats));
      store(first_count_word + node.task, count);
      counts.push_back(builder_.operation(Opcode::variable, Scalar::i32, count));
      times.push_back(builder_.operation(Opcode::variable, Scalar::i64, wide(node.phase * max_tasks + node.task)));
      calls += node.repeats;
    }
    const bool interleaves = core.nodes.size() > 1 && calls > std::ssize(core.nodes);
    builder_.open_loop(Scalar::i64, wide(interleaves || core.nodes.size() == 1 ? calls : 1), {});
    Ref soonest = wide(INT64_MAX);
    for (const Ref time : times)
      soonest = builder_.operation(Opcode::minimum, Scalar::i64, soonest,
                                   builder_.operation(Opcode::read, Scalar::i64, time));
    for (const int index : core.nodes) {
      const Node& node = network_.nodes[index];
      if (interleaves) open_turn(node, times[node.task], soonest);
      fire(index, counts[node.task]);
      if (interleaves) builder_.close();
    }
    builder_.close();
  }

  /// A branch that is taken if the node's call is the next in the schedule.
  void open_turn(const Node& node, Ref time, Ref soonest) {
    const Ref now = builder_.operation(Opcode::read, Scalar::i64, time);
    builder_.open_branch(builder_.operation(Opcode::equal, Scalar::boolean, now, soonest), {});
    const Ref last = wide((node.phase + (node.repeats - 1) * node.period) * max_tasks);
    const Ref next = builder_.operation(Opcode::add, Scalar::i64, now, wide(node.period * max_tasks));
    const Ref goes_on = builder_.operation(Opcode::less, Scalar::boolean, now, last);
    builder_.operation(Opcode::write, Scalar::i64, time, builder_.select(Scalar::i64, goes_on, next, wide(INT64_MAX)));
  }

  void fire(int index, Ref count) {
    const Node& node = network_.nodes[index];
    const std::vector<int> held = carried_by(node.ports, Carrier::object);
    std::vector<Ref> arguments{memory_};
    ir::Vec<ir::KernelArgument> types{{word, 1}};
    for (const int port : held) {
      store(awaited_word, small(network_.ports[port].spec.index));
      builder_.acquire(ends_[port], 1, &arguments.emplace_back());
      types.push({word, 1});
    }
    call(index, "", types, arguments);
    for (const int port : held) builder_.release(ends_[port], 1);
    const Ref left = builder_.operation(Opcode::subtract, Scalar::i32,
                                        builder_.operation(Opcode::read, Scalar::i32, count), small(1));
    builder_.operation(Opcode::write, Scalar::i32, count, left);
    store(first_count_word + node.task, left);
  }

  /// A graph's kernels set their own modes, and are written for Versal, whose libraries and memories are larger. So the
  /// record's defaults hold: the rounding mode is inherited, and the fit on an NPU is not checked in the simulator.
  void call(int node, const char* suffix, const ir::Vec<ir::KernelArgument>& types, const std::vector<Ref>& arguments) {
    const Unit& unit = sources_.units[sources_.unit_of[node]];
    ir::Source source;
    source.content = text(std::string_view(unit.text));
    source.declared_in = text(unit.where.file_name());
    source.line = static_cast<int>(unit.where.line());
    for (const std::string& folder : unit.folders) source.include_folders.push(text(std::string_view(folder)));
    builder_.call(builder_.add_kernel({text(std::string_view(sources_.symbols[node]), suffix), 0, types}, source),
                  arguments);
  }

  /// The nets' words follow each other in the two tensors.
  void record_call() {
    const int extents[] = {ir::dynamic_extent};
    const ir::ArgumentId in = builder_.add_tensor(ir::Access::in, word, extents);
    const ir::ArgumentId out = builder_.add_tensor(ir::Access::out, word, extents);
    std::vector<Ref> scalars(network_.scalars);
    for (Ref& scalar : scalars) scalar = builder_.add_scalar({Scalar::i64, 8});
    for (const auto& [scalar, parameter] : parameters_)
      builder_.set(parameter, scalar < std::ssize(network_.cores) ? Scalar::i32 : Scalar::u32, scalars[scalar]);
    for (const bool fills : {false, true}) {
      Ref offset = wide(0);
      for (const Net& net : network_.nets) {
        if (fills ? !network_.is_filled(net) : net.outlets.empty()) continue;
        ir::TracedPattern run;
        run.offset = {offset};
        run.add_outer_extent({scalars[net.scalar]});
        builder_.open_branch(builder_.operation(Opcode::less, Scalar::boolean, wide(0), scalars[net.scalar]), {});
        builder_.transfer(host_ends_.at(net.scalar), {fills, fills ? in : out, run});
        builder_.close();
        offset = builder_.operation(Opcode::add, Scalar::i64, offset, scalars[net.scalar]);
      }
    }
    // A checked call is one of whole iterations, at known rates, and every kernel leads to one of its drains.
    builder_.add_metadata(ir::Metadata::ends_clean, 1);
    // Such a call leaves nothing in a ring, and brings the latest parameters again.
    const auto remembers = [](const Port& port) {
      return port.spec.margin > 0 || port.spec.locking == Locking::manual ||
             port.record->type.direction == Direction::inout;
    };
    if (network_.why_dynamic.empty() && std::ranges::none_of(network_.ports, remembers))
      builder_.add_metadata(ir::Metadata::stateless_buffers, 1);
  }

  ir::Builder& builder_;
  const Network& network_;
  const Sources& sources_;
  ir::Builder::LibraryCode library_{builder_};
  std::map<int, End> ends_, host_ends_;              ///< by port, and by scalar
  std::map<int, ir::Id<ir::NameEntry>> parameters_;  ///< by scalar
  Ref memory_;                                       ///< of the core that is being recorded
  int memory_words_ = 0;
};

}  // namespace

steel::Image compile_network(const Network& network, const Sources& sources, steel::Target target) {
  return steel::compile(target,
                        [&](steel::Program& program) { Lowering(builder_of(program), network, sources).record(); });
}

}  // namespace steel_adf
