#pragma once

#include <steel/expr/generate.hpp>
#include <steel/ops/branches.hpp>

#include <cstdint>

namespace steel::expr {

/// Records a plan as a design. Its sizes are values, where the DSL's classes take types, so its fifos carry bytes and
/// it works on the handles beneath those classes.
class DesignWriter {
 public:
  constexpr DesignWriter(Program& p, const Plan& plan)
      : p_(p), recorder_(p.recorder()), plan_(plan), tiling_(plan.tiling) {}

  /// `declare(recorder)` declares the function's arguments, which the result follows.
  constexpr void write(const auto& declare) {
    add_kernel();
    for (int core = 0; plan_.demand.joined() && core < tiling_.cores; ++core) firsts_.push({p_, {"first", core}});
    for (int group = 0; group < tiling_.groups; ++group) add_group(group);
    Runtime{p_, [&](Sequence& host) {
              declare(recorder_);
              recorder_.graph.sequences.back().arguments.push(
                  {ir::Access::out, element(plan_.output.type), {plan_.output.shape.rows, plan_.output.shape.columns}});
              move_all(host);
            }};
  }

 private:
  using End = steel::detail::EndHandle;
  using Number = Value<std::int64_t>;

  struct Group {
    Vec<End> host;  ///< for each argument, and then the result. The residents share one
    Parameter<std::int32_t> rounds;
  };

  static constexpr ir::Element element(ir::Scalar type) { return {type, ir::traits(type).bytes}; }
  [[nodiscard]] constexpr bool has_residents() const { return plan_.demand.resident_bytes > 0; }
  [[nodiscard]] constexpr std::int64_t out_bytes() const { return tiling_.rows * plan_.output.row_bytes(); }

  constexpr void add_kernel() {
    ir::Kernel kernel{base::text(KernelWriter::symbol), recorder_.graph.sources.size(), {}};
    for (const std::int64_t bytes : plan_.ports) kernel.arguments.push({element(ir::Scalar::u8), bytes, true});
    kernel.arguments.push({element(ir::Scalar::u8), out_bytes()});
    kernel.arguments.push({element(ir::Scalar::i32)});
    kernel.rounding = ir::Rounding::conv_even;
    kernel.must_fit_npu = true;
    ir::Source source;
    source.content = KernelWriter{plan_}.text();
    recorder_.graph.sources.push(source);
    recorder_.source_keys.push(0);
    kernel_ = recorder_.graph.kernels.push(kernel);
    recorder_.kernel_keys.push(0);
  }

  constexpr int fifo(const Text& name, std::int64_t bytes, int depth) {
    return steel::detail::add_fifo(recorder_, name, {}, element(ir::Scalar::u8), static_cast<int>(bytes), depth);
  }
  [[nodiscard]] constexpr End producer(int fifo) const { return {recorder_, recorder_.graph.fifos[fifo].producers[0]}; }
  [[nodiscard]] constexpr End consumer(int fifo) const { return {recorder_, recorder_.graph.add_end(fifo, false, {})}; }

  /// Splits or joins the end `whole` into fifos of these sizes, and returns their free ends.
  constexpr Vec<End> link(End whole, const Text& name, const Vec<std::int64_t>& sizes) {
    const bool joins = whole.end().produces;
    const int index = recorder_.graph.add_link(whole.index(), {}, true);
    Vec<End> free;
    std::int64_t offset = 0;
    for (const std::int64_t bytes : sizes) {
      const int part = fifo(base::text(name, ".", free.size()), bytes, tiling_.depth);
      const End from = producer(part), to = consumer(part);
      recorder_.graph.add_part(index, (joins ? to : from).index(), offset);
      free.push(joins ? from : to);
      offset += bytes;
    }
    return free;
  }

  /// A fifo between the host and a group, whose cores have a piece each. Returns their ends.
  constexpr Vec<End> branches(const Text& name, std::int64_t bytes, bool inward, End& host) {
    const int trunk = fifo(name, bytes * tiling_.cores, tiling_.depth);
    const End from = producer(trunk), to = consumer(trunk);
    host = inward ? from : to;
    if (tiling_.cores == 1) return {inward ? to : from};
    Vec<std::int64_t> sizes;
    sizes.resize(tiling_.cores, bytes);
    return link(inward ? to : from, name, sizes);
  }

  /// Connects one of the kernel's inputs to the host, and returns the cores' ends.
  constexpr Vec<End> add_port(int port, int number, Group& group) {
    Vec<int> members;
    for (const int index : plan_.order)
      if (plan_.inputs[index].port == port) members.push(index);
    const bool streams = port == 0;
    const Text name = base::text(streams ? "in" : "weights", number);
    if (streams && !plan_.demand.joined()) return branches(name, plan_.ports[port], true, group.host[members[0]]);

    const int whole = fifo(name, plan_.ports[port], streams ? tiling_.depth : 1);
    Vec<End> ends;
    ends.resize(members.size(), producer(whole));
    if (streams) {
      Vec<std::int64_t> sizes;
      for (const int index : members) sizes.push(plan_.inputs[index].row_bytes() * tiling_.block());
      ends = link(producer(whole), name, sizes);
    }
    for (int i = 0; i < members.size(); ++i) group.host[members[i]] = ends[i];
    ends.clear();
    for (int core = 0; core < tiling_.cores; ++core) ends.push(consumer(whole));
    return ends;
  }

  constexpr void add_group(int number) {
    Group group{Vec<End>(plan_.inputs.size() + 1), {}};
    if (has_residents()) group.rounds = {p_, {"rounds", number}};
    Vec<Vec<End>> ports;
    for (int port = 0; port < plan_.ports.size(); ++port) ports.push(add_port(port, number, group));
    ports.push(branches(base::text("out", number), out_bytes(), false, group.host.back()));
    for (int core = 0; core < tiling_.cores; ++core) {
      Vec<End> ends;
      for (const Vec<End>& port : ports) ends.push(port[core]);
      const auto body = [&](Core& self) { work(self, ends, group, core); };
      Worker{p_, {"fused", number * tiling_.cores + core}, body}.stack(static_cast<int>(plan_.demand.stack_bytes));
    }
    groups_.push(group);
  }

  constexpr int acquire(End end) {
    const int slot = recorder_.slot(end.slot_use(), {});
    recorder_.emit({.code = ir::Opcode::acquire, .slot = slot, .imm = 1});
    return recorder_.emit({.code = ir::Opcode::object, .type = ir::Scalar::u8, .slot = slot}).id;
  }
  constexpr void release(End end) {
    recorder_.emit({.code = ir::Opcode::release, .slot = recorder_.slot(end.slot_use(), {}), .imm = 1});
  }

  constexpr void work(Core& core, const Vec<End>& ends, const Group& group, int place) {
    const int first =
        firsts_.empty() ? steel::detail::operand<std::int32_t>(recorder_, 0) : firsts_[place].in_body().ref().id;
    const auto one_tile = [&](auto... residents) {
      const int list[] = {acquire(ends[0]), residents..., acquire(ends.back()), first};
      recorder_.emit({.code = ir::Opcode::call, .imm = kernel_, .list = {0, 3 + sizeof...(residents)}}, list);
      release(ends[0]);
      release(ends.back());
    };
    if (!has_residents()) return one_tile();
    const Value<std::int32_t> rounds = group.rounds.in_body();
    core.when(rounds > 0, [&] {
      const int residents = acquire(ends[1]);
      for ([[maybe_unused]] const auto round : core.loop(rounds)) one_tile(residents);
      release(ends[1]);
    });
  }

  constexpr Number rows_of(int argument) {
    return Number{recorder_.emit({.code = ir::Opcode::extent, .type = ir::Scalar::i64, .slot = argument})};
  }

  /// Moves `count` rows of an argument from row `first` on, `times` over.
  constexpr void move(const Group& group, int argument, Index first, Index count, Index times = 1) {
    const bool fills = argument < plan_.inputs.size();
    const std::int64_t columns = (fills ? plan_.inputs[argument] : plan_.output).shape.columns;
    Vec<int> list;
    for (const Index& number : {first * columns, times, Index{0}, count * columns, Index{1}})
      list.push(number.operand(recorder_));
    const int use = group.host[argument].host_use(fills, {});
    recorder_.emit({.code = ir::Opcode::transfer, .slot = argument, .imm = use, .list = {0, list.size()}}, list.data());
  }

  constexpr void move_all(Sequence& host) {
    const int result = plan_.inputs.size(), block = tiling_.block(), unit = plan_.demand.unit;
    const Number rows = rows_of(result);
    if (plan_.demand.rows == ir::dynamic_extent) {
      for (int index = 0; index < result; ++index)
        if (plan_.inputs[index].shape.rows == ir::dynamic_extent)
          host.require(rows_of(index) == rows,
                       base::text("argument ", index + 1, " has as many rows as the result").view());
      if (unit > 1) host.require(rows % unit == 0, "bfloat16 rows of odd length come in pairs");
    }
    const Number blocks = (rows + (block - 1)) / block;
    for (int core = 0; core < firsts_.size(); ++core) firsts_[core].set(core * tiling_.rows);
    for (int number = 0; has_residents() && number < groups_.size(); ++number)
      groups_[number].rounds.set(ops::detail::Share{blocks, number, groups_.size()}.count);

    for (int number = 0; number < groups_.size(); ++number) {
      const ops::detail::Share share{blocks, number, groups_.size()};
      host.when(share.count > 0, [&] {
        const Number first = share.first * block, count = steel::min(share.count * block, rows - first);
        // The last rows go round again to fill the last block, and their results land on themselves.
        const auto stream = [&](int argument) {
          move(groups_[number], argument, first, count);
          move(groups_[number], argument, rows - unit, unit, (share.count * block - count) / unit);
        };
        stream(result);
        for (const int index : plan_.order)
          if (plan_.inputs[index].role == Role::stream) stream(index);
        for (const int index : plan_.order)
          if (plan_.inputs[index].role != Role::stream) move(groups_[number], index, 0, plan_.inputs[index].shape.rows);
      });
    }
  }

  Program& p_;
  steel::detail::Recorder& recorder_;
  const Plan& plan_;
  const Tiling& tiling_;
  int kernel_ = 0;
  Vec<Parameter<std::int32_t>> firsts_;  ///< each core's first row in a block, where it sees them all
  Vec<Group> groups_;
};

}  // namespace steel::expr
