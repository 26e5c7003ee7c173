#pragma once

#include <steel/dsl/worker.hpp>
#include "expr/compiler/primitives.hpp"
#include "expr/compiler/table.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace libsteel::arrays {

/// Records a fabric's fifos, and its workers, which all walk one table.
class Cores {
 public:
  Vec<ir::Id<ir::End>> host[3];  ///< by way, in the order of their ports
  /// The first counts a call's passes through the table, which is one; the others are the plan's.
  Vec<ir::Id<ir::NameEntry>> parameters;

  Cores(ir::Builder& builder, const Plan& plan, const Table& table)
      : builder_(builder), fabric_(plan.fabric), table_(table) {
    for (int index = 0; index <= plan.parameters.size(); ++index)
      parameters.push(builder.add_parameter({base::text("size", index).view()}));
    add_kernels();
    for (const Task& task : plan.tasks)
      for (const Run& run : task.runs)
        if (run.way == Way::out) columns_.push_if_new(run.port);
    if (columns_.empty()) columns_.push(0);
    std::ranges::sort(columns_);
    Vec<Fifo> along;
    for (int row = 0; row < fabric_.rows; ++row)
      along.push(add_inflow(Way::along, row, row * fabric_.target.columns / fabric_.rows));
    for (const int column : columns_) {
      const Fifo down = add_inflow(Way::down, column, column);
      const Vec<Fifo> out = add_outflow(column);
      for (int row = 0; row < fabric_.rows; ++row) add_core(row, column, along[row], down, out[row]);
    }
  }

  [[nodiscard]] ir::Id<ir::End> host_end(Way way, int port) const {
    return host[static_cast<int>(way)][way == Way::along ? port : columns_.find(port)];
  }

 private:
  using Fifo = ir::Id<ir::Fifo>;
  using End = ir::Id<ir::End>;
  using Number = Value<std::int32_t>;
  static constexpr ir::Element byte{Scalar::u8, 1}, half{Scalar::u16, 2}, word{Scalar::i32, 4};

  ir::Id<ir::Kernel> add_kernel(std::string_view primitive, const Vec<ir::KernelArgument>& more) {
    ir::Kernel kernel{
        symbol_of(primitive), 0, {{half, table_.words.size(), true}, {word, fabric_.workspace_bytes() / 4}}};
    kernel.arguments.append(more.data(), more.size());
    kernel.must_fit_npu = true;
    // Primitives leave the modes as they found them, so setting those at each call would only take room.
    kernel.rounding = primitive == "take" ? ir::Rounding::conv_even : ir::Rounding::inherited;
    ir::Source source;
    source.content = source_of(primitive);
    return builder_.add_kernel(kernel, source);
  }

  void add_kernels() {
    for (const Way way : {Way::along, Way::down})
      takes_[static_cast<int>(way)] =
          add_kernel("take", {{word, fabric_.inflow(way).in_core / 4, true}, {word}, {word}, {word}});
    give_ = add_kernel("give", {{word, Fabric::given_bytes / 4}, {word}, {word}});
    for (const Text& name : table_.primitives) primitives_.push(add_kernel(name.view(), {{word}, {word}}));
  }

  /// Gives the fifo from the memory tile on.
  Fifo add_inflow(Way way, int port, int column) {
    const Fabric::Inflow& sizes = fabric_.inflow(way);
    const Fifo fifo = builder_.add_fifo({base::text(way == Way::along ? "along" : "down", port).view()}, word,
                                        sizes.in_memory / 4, sizes.depth);
    builder_.pin_host(fifo, {column, 0});
    host[static_cast<int>(way)].push(builder_.producer(fifo, sizes.in_memory / 4));
    const End buffered = builder_.add_consumer(fifo, sizes.in_memory / 4);
    builder_.pin(buffered, {column, 1});
    return builder_.add_forward(buffered, {}, sizes.in_memory / 4);
  }

  /// Gives each core's fifo.
  Vec<Fifo> add_outflow(int column) {
    const int piece = fabric_.piece / 4, whole = fabric_.rows * piece;
    const Fifo fifo = builder_.add_fifo({base::text("out", column).view()}, word, whole, 2);
    builder_.pin_host(fifo, {column, 0});
    host[static_cast<int>(Way::out)].push(builder_.add_consumer(fifo, whole));
    const End joined = builder_.producer(fifo, whole);
    builder_.pin(joined, {column, 1});
    const ir::Id<ir::Link> link = builder_.add_link(joined);
    Vec<Fifo> parts;
    for (int row = 0; row < fabric_.rows; ++row) parts.push(builder_.add_part(link, piece, std::int64_t{row} * piece));
    return parts;
  }

  void add_core(int row, int column, Fifo along, Fifo down, Fifo out) {
    const int index = column * fabric_.rows + row;
    ends_[0] = builder_.add_consumer(along, fabric_.along.in_core / 4);
    ends_[1] = builder_.add_consumer(down, fabric_.down.in_core / 4);
    ends_[2] = builder_.producer(out, Fabric::given_bytes / 4);
    builder_.set_depth(ends_[0], fabric_.along.core_depth);
    builder_.set_depth(ends_[1], fabric_.down.core_depth);
    builder_.set_depth(ends_[2], 2);

    Vec<std::uint8_t> bytes;
    for (const std::uint16_t each : table_.words)
      bytes.push(static_cast<std::uint8_t>(each)), bytes.push(static_cast<std::uint8_t>(each >> 8));
    bytes[2 * Table::row] = static_cast<std::uint8_t>(row);
    bytes[2 * Table::column] = static_cast<std::uint8_t>(column);
    const ir::Id<ir::Buffer> table =
        builder_.add_buffer({base::text("table", index).view()}, half, table_.words.size());
    const ir::Id<ir::Buffer> workspace =
        builder_.add_buffer({base::text("workspace", index).view()}, word, fabric_.workspace_bytes() / 4);
    builder_.set_initial(table, bytes);
    for (const ir::Id<ir::Buffer> buffer : {table, workspace}) builder_.pin(buffer, {column, 2 + row});

    const ir::Id<ir::Worker> worker =
        builder_.add_worker({base::text("core", index).view()}, [&] { Walk{*this, column, table, workspace}.run(); });
    builder_.pin(worker, {column, 2 + row});
    builder_.set_stack(worker, Fabric::stack_bytes);
    builder_.set_stateless(worker);
  }

  /// One pass of a worker.
  class Walk {
   public:
    Walk(const Cores& cores, int column, ir::Id<ir::Buffer> table, ir::Id<ir::Buffer> workspace)
        : all_(cores),
          known_column_(column),
          builder_(cores.builder_),
          table_(builder_.bind(table)),
          workspace_(builder_.bind(workspace)) {}

    void run() {
      for (const ir::Id<ir::NameEntry> parameter : all_.parameters) sizes_.push(builder_.bind(parameter, Scalar::i32));
      core_.when(Number{sizes_[0]} > 0, [&] {
        set(zero, number(0));
        set(own_row, row_);
        set(own_index, column_ * all_.fabric_.rows + row_);
        for (int index = 1; index < sizes_.size(); ++index)
          set(first_parameter + 4 * (index - 1), Number{sizes_[index]});
        // How far each stream is into an object of its memory tile, in lines.
        Var<std::int32_t> along = core_.var(0), down = core_.var(0);
        places_[0] = &along;
        places_[1] = &down;
        loops(read(number(Table::root)), read(number(Table::roots)), Table::depth);
      });
    }

   private:
    [[nodiscard]] Number number(int value) const { return Number{builder_.constant(Scalar::i32, value)}; }
    [[nodiscard]] Number read(const Number& at) const {
      const ir::Ref value =
          builder_.load(table_, Scalar::u16, all_.table_.words.size(), {{ref_of(at)}, false, {}}).value;
      return Number{builder_.operation(Opcode::cast, Scalar::i32, value)};
    }
    /// Changes nothing, but shows that a record lies in the table. A check of each word's index would take far more
    /// code.
    [[nodiscard]] Number record_at(const Number& at, int words) const {
      return min(at, all_.table_.words.size() - words);
    }
    void set(int offset, const Number& value) const {
      builder_.store(builder_.load(workspace_, Scalar::i32, counters_end / 4, {{{}, offset / 4}, false, {}}),
                     Scalar::i32, ref_of(value));
    }

    void loops(const Number& first, const Number& count, int depth) {
      for (const auto index : core_.loop(count)) {
        const int words = depth > 0 ? int{Table::loop_words} : int{Table::leaf_words};
        const Number at = record_at(first + index * words, words);
        if (depth == 0) {
          step(at);
          continue;
        }
        Number passes = read(at + int{Table::low}) | read(at + int{Table::high}) << 16;
        // Only stages and groups have parameters.
        if (depth <= 2 && sizes_.size() > 1) passes = passes + size(read(at + int{Table::parameter}));
        const Number child = read(at + int{Table::first_child}), children = read(at + int{Table::children});
        for ([[maybe_unused]] const auto pass : core_.loop(passes)) loops(child, children, depth - 1);
      }
    }

    [[nodiscard]] Number size(const Number& parameter) const {
      Number chosen = number(0);
      for (int index = 1; index < sizes_.size(); ++index)
        chosen = select(parameter == index, Number{sizes_[index]}, chosen);
      return chosen;
    }

    void step(const Number& leaf) {
      const Number place = column_ - read(leaf + int{Table::first_column});
      const Value<bool> in_rows = row_ < read(leaf + int{Table::rows}),
                        in_columns = place >= 0 && column_ < read(leaf + int{Table::end_column});
      const Value<bool> active = in_rows && in_columns;
      for (const auto turn : core_.loop(read(leaf + int{Table::turns}))) {
        take(Way::along, read(leaf + int{Table::take_along}), in_rows, active, place);
        take(Way::down, read(leaf + int{Table::take_down}), in_columns, active, place);
        compute(read(leaf + int{Table::code}), select(active, read(leaf + int{Table::instructions}), 0), turn);
        const Number record = record_at(read(leaf + int{Table::give}), 1);
        for (const auto object : core_.loop(select(in_columns, read(record), 0))) {
          call(all_.give_, acquire(Way::out), ref_of(record + 1), ref_of(object * (Fabric::given_bytes / line)));
          builder_.release(all_.ends_[2], 1);
        }
      }
    }

    /// A core holds on to an object of which it has taken only a part.
    void take(Way way, const Number& at, const Value<bool>& receives, const Value<bool>& keeps, const Number& column) {
      const Number record = record_at(at, Table::kept + 1);
      const int own = all_.fabric_.inflow(way).in_core / line, whole = all_.fabric_.inflow(way).in_memory / line;
      Var<std::int32_t>& place = *places_[static_cast<int>(way)];
      const Number before = place, apart = read(record + int{Table::apart});
      const Number lines = select(apart == Table::flushes, -before & (whole - 1), read(record));
      core_.when(receives && lines > 0, [&] {
        const int shift = std::countr_zero(static_cast<unsigned>(own));
        const Number into = before & (own - 1), emptied = (into + lines) >> shift;
        const Number part = select(apart == static_cast<int>(Apart::rows), row_,
                                   select(apart == static_cast<int>(Apart::columns), column, 0));
        const Number start = select(keeps, -into - part * read(record + int{Table::kept}), UINT16_MAX);
        for (const auto object : core_.loop((into + lines + (own - 1)) >> shift)) {
          call(all_.takes_[static_cast<int>(way)], acquire(way), ref_of(record + int{Table::to}),
               ref_of(start + object * own), ref_of(number(own)));
          core_.when(object < emptied, [&] { builder_.release(all_.ends_[static_cast<int>(way)], 1); });
        }
        place = (before + lines) & (whole - 1);
      });
    }

    void compute(const Number& first, const Number& count, const Number& turn) {
      Var<std::int32_t> next = core_.var(first);
      for ([[maybe_unused]] const auto instruction : core_.loop(count)) {
        const Number at = record_at(Number{next} & UINT16_MAX, 1), head = read(at), primitive = head & 0xFF;
        for (int index = 0; index < all_.primitives_.size(); ++index)
          if (all_.table_.holds(known_column_, index))
            core_.when(primitive == index, [&] { call(all_.primitives_[index], ref_of(at), ref_of(turn)); });
        next = at + (head >> 8);
      }
    }

    ir::Ref acquire(Way way) {
      ir::Ref object;
      builder_.acquire(all_.ends_[static_cast<int>(way)], 1, &object);
      return object;
    }
    void call(ir::Id<ir::Kernel> kernel, auto... more) {
      const ir::Ref arguments[] = {table_, workspace_, more...};
      builder_.call(kernel, arguments);
    }

    const Cores& all_;
    int known_column_;  ///< only chooses the primitives, so that the cores of a crew share one program
    ir::Builder& builder_;
    Core core_{builder_};
    ir::Ref table_, workspace_;
    Number row_ = read(number(Table::row)), column_ = read(number(Table::column));
    Vec<ir::Ref> sizes_;
    Var<std::int32_t>* places_[2] = {};
  };

  ir::Builder& builder_;
  const Fabric& fabric_;
  const Table& table_;
  Vec<int> columns_;  ///< those that some task uses
  ir::Id<ir::Kernel> takes_[2], give_;
  Vec<ir::Id<ir::Kernel>> primitives_;
  End ends_[3];  ///< of the core that is being recorded, by way
};

}  // namespace libsteel::arrays
