#pragma once

#include <steel/expr/generate.hpp>
#include <steel/ops/branches.hpp>

#include <cstdint>

namespace libsteel::api::expr {

/// Records a plan as a design. Its sizes are values, so it calls the untyped builder, and its fifos carry bytes.
class DesignWriter {
 public:
  constexpr DesignWriter(ir::Builder& builder, const Plan& plan)
      : builder_(builder), plan_(plan), tiling_(plan.tiling) {}

  /// `declare()` adds the function's arguments to the call, and returns them. The result follows them.
  constexpr void write(const auto& declare) {
    const ir::Builder::LibraryCode library{builder_};
    add_kernel();
    for (int core = 0; plan_.demand.joined() && core < tiling_.cores; ++core)
      first_rows_.push(builder_.add_parameter({base::text("first", core).view()}));
    for (int group = 0; group < tiling_.groups; ++group) add_group(group);
    builder_.add_sequence({"main"}, [&] {
      tensors_ = declare();
      const int extents[] = {static_cast<int>(plan_.output.shape.rows), static_cast<int>(plan_.output.shape.columns)};
      tensors_.push(builder_.add_tensor(ir::Access::out, element(plan_.output.type), extents));
      move_all();
    });
  }

 private:
  using Fifo = ir::Id<ir::Fifo>;
  using End = ir::Id<ir::End>;
  using Number = Value<std::int64_t>;

  /// Cores that work on one block of rows together.
  struct Group {
    Vec<End> host;                 ///< for each argument, and then the result. The residents share one
    ir::Id<ir::NameEntry> rounds;  ///< a parameter: how many blocks it gets
  };

  static constexpr ir::Element element(ir::Scalar type) { return {type, ir::traits(type).bytes}; }
  [[nodiscard]] constexpr bool has_residents() const { return plan_.demand.resident_bytes > 0; }
  [[nodiscard]] constexpr std::int64_t out_bytes() const { return tiling_.rows * plan_.output.row_bytes(); }

  constexpr void add_kernel() {
    ir::Kernel kernel{base::text(KernelWriter::symbol), 0, {}};
    for (const std::int64_t bytes : plan_.ports) kernel.arguments.push({element(ir::Scalar::u8), bytes, true});
    kernel.arguments.push({element(ir::Scalar::u8), out_bytes()});
    kernel.arguments.push({element(ir::Scalar::i32)});
    kernel.rounding = ir::Rounding::conv_even;
    kernel.must_fit_npu = true;
    ir::Source source;
    source.content = KernelWriter{plan_}.text();
    kernel_ = builder_.add_kernel(kernel, source);
  }

  constexpr Fifo add_fifo(const Text& name, std::int64_t bytes, int depth) {
    return builder_.add_fifo({name.view()}, element(ir::Scalar::u8), bytes, depth);
  }

  /// Splits a consumer, or joins a producer, into fifos of these sizes, and returns their free ends.
  constexpr Vec<End> link(End whole, bool joins, const Vec<std::int64_t>& sizes) {
    const ir::Id<ir::Link> link = builder_.add_link(whole);
    Vec<End> free;
    std::int64_t offset = 0;
    for (const std::int64_t bytes : sizes) {
      const Fifo part = builder_.add_part(link, bytes, offset);
      free.push(joins ? builder_.producer(part, bytes) : builder_.add_consumer(part, bytes));
      offset += bytes;
    }
    return free;
  }

  /// A fifo between the host and a group, whose cores have a piece of `bytes` each. Returns their ends.
  constexpr Vec<End> branches(const Text& name, std::int64_t bytes, bool inward, End& host) {
    const std::int64_t whole = bytes * tiling_.cores;
    const Fifo trunk = add_fifo(name, whole, tiling_.depth);
    const End from = builder_.producer(trunk, whole), to = builder_.add_consumer(trunk, whole);
    host = inward ? from : to;
    if (tiling_.cores == 1) return {inward ? to : from};
    Vec<std::int64_t> sizes;
    sizes.resize(tiling_.cores, bytes);
    return link(inward ? to : from, !inward, sizes);
  }

  /// Connects one of the kernel's inputs to the host, and returns the cores' ends.
  constexpr Vec<End> add_port(int port, int number, Group& group) {
    Vec<int> members;
    for (const int index : plan_.order)
      if (plan_.inputs[index].port == port) members.push(index);
    const bool streams = port == 0;
    const Text name = base::text(streams ? "in" : "weights", number);
    const std::int64_t bytes = plan_.ports[port];
    if (streams && !plan_.demand.joined()) return branches(name, bytes, true, group.host[members[0]]);

    const Fifo whole = add_fifo(name, bytes, streams ? tiling_.depth : 1);
    const End producer = builder_.producer(whole, bytes);
    Vec<End> ends;
    ends.resize(members.size(), producer);
    if (streams) {
      Vec<std::int64_t> sizes;
      for (const int index : members) sizes.push(plan_.inputs[index].row_bytes() * tiling_.block());
      ends = link(producer, true, sizes);
    }
    for (int i = 0; i < members.size(); ++i) group.host[members[i]] = ends[i];
    ends.clear();
    for (int core = 0; core < tiling_.cores; ++core) ends.push(builder_.add_consumer(whole, bytes));
    return ends;
  }

  constexpr void add_group(int number) {
    Group group{Vec<End>(plan_.inputs.size() + 1), {}};
    if (has_residents()) group.rounds = builder_.add_parameter({base::text("rounds", number).view()});
    Vec<Vec<End>> ports;
    for (int port = 0; port < plan_.ports.size(); ++port) ports.push(add_port(port, number, group));
    ports.push(branches(base::text("out", number), out_bytes(), false, group.host.back()));
    for (int core = 0; core < tiling_.cores; ++core) {
      Vec<End> ends;
      for (const Vec<End>& port : ports) ends.push(port[core]);
      const Text name = base::text("fused", number * tiling_.cores + core);
      builder_.set_stack(builder_.add_worker({name.view()}, [&] { work(ends, group, core); }),
                         static_cast<int>(plan_.demand.stack_bytes));
    }
    groups_.push(group);
  }

  constexpr ir::Ref acquire(End end) {
    ir::Ref object;
    builder_.acquire(end, 1, &object);
    return object;
  }

  constexpr void work(const Vec<End>& ends, const Group& group, int place) {
    constexpr ir::Scalar i32 = ir::Scalar::i32;
    const ir::Ref first_row = first_rows_.empty() ? builder_.constant(i32, 0) : builder_.bind(first_rows_[place], i32);
    const auto one_tile = [&](auto... residents) {
      const ir::Ref arguments[] = {acquire(ends[0]), residents..., acquire(ends.back()), first_row};
      builder_.call(kernel_, arguments);
      builder_.release(ends[0], 1);
      builder_.release(ends.back(), 1);
    };
    if (!has_residents()) return one_tile();
    Core core{builder_};
    const Value<std::int32_t> rounds{builder_.bind(group.rounds, i32)};
    core.when(rounds > 0, [&] {
      const ir::Ref residents = acquire(ends[1]);
      for ([[maybe_unused]] const auto round : core.loop(rounds)) one_tile(residents);
      builder_.release(ends[1], 1);
    });
  }

  constexpr Number rows_of(int argument) { return Number{builder_.extent(tensors_[argument], 0)}; }

  /// Moves `count` rows of an argument from row `first` on, `times` over.
  constexpr void move(const Group& group, int argument, Index first, Index count, Index times = 1) {
    const bool fills = argument < plan_.inputs.size();
    const std::int64_t columns = (fills ? plan_.inputs[argument] : plan_.output).shape.columns;
    const TensorAccessPattern<Array<std::uint8_t, dynamic>> rows{first * columns, {times, count * columns}, {0, 1}};
    builder_.transfer(group.host[argument], {fills, tensors_[argument], untyped(rows)});
  }

  constexpr void move_all() {
    constexpr ir::Scalar i32 = ir::Scalar::i32;
    Sequence host{builder_};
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
    for (int core = 0; core < first_rows_.size(); ++core)
      builder_.set(first_rows_[core], i32, builder_.constant(ir::Scalar::i64, std::int64_t{core} * tiling_.rows));
    for (int number = 0; has_residents() && number < groups_.size(); ++number)
      builder_.set(groups_[number].rounds, i32, ref_of(ops::detail::Share{blocks, number, groups_.size()}.count));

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

  ir::Builder& builder_;
  const Plan& plan_;
  const Tiling& tiling_;
  ir::Id<ir::Kernel> kernel_;
  Vec<ir::Id<ir::NameEntry>> first_rows_;  ///< parameters: each core's first row in a block, where it sees them all
  Vec<Group> groups_;
  Vec<ir::ArgumentId> tensors_;  ///< the function's arguments, and then its result
};

}  // namespace libsteel::api::expr
