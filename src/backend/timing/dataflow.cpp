#include "backend/timing/dataflow.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace libsteel::timing {
namespace {

using llvm::Statement;
using Kind = steel_aie::Instruction;

bool issues(const Statement& statement, std::initializer_list<Kind> kinds) {
  const std::optional<Issued> issued = issued_by(statement);
  return issued && std::ranges::find(kinds, issued->instruction) != kinds.end();
}

std::string_view pointer_of(const Statement& access) { return access.operands[1].value; }

int registers_for(int bytes) { return base::divide_up(bytes, register_bytes); }

class Builder {
 public:
  Builder(bool is_loop, const Values& values, Generation generation)
      : is_loop_(is_loop), values_(values), generation_(generation) {}

  Dataflow build(std::span<const Statement> statements) && {
    for (const Statement& statement : statements)
      if (values_.is_live(statement) &&
          statement.labels.size() == (statement.opcode == "phi" ? statement.operands.size() : 0))
        made_[statement.result] = translate(statement);
    if (is_loop_) close_loop();
    return std::move(flow_);
  }

 private:
  /// What a value is made of: results of this turn, and the phis that bring those of the last. Neither, if it is
  /// at hand from the start.
  struct Sources {
    std::set<int> nodes;
    std::set<const Statement*> phis;

    [[nodiscard]] bool empty() const { return nodes.empty() && phis.empty(); }
    void add(const Sources& more) {
      nodes.insert(more.nodes.begin(), more.nodes.end());
      phis.insert(more.phis.begin(), more.phis.end());
    }
  };
  struct PhiUse {
    const Statement* phi;
    int node, late;
  };
  struct Access {
    const Statement* statement;
    std::string_view pointer;  ///< empty for a table, whose addresses are lanes
    int node, bytes;
    bool writes;
  };

  Dataflow::Node& node(int index) { return flow_.nodes[static_cast<std::size_t>(index)]; }

  [[nodiscard]] Sources sources(const llvm::Operand& operand) const {
    const auto found = made_.find(operand.value);
    return operand.value.empty() || found == made_.end() ? Sources{} : found->second;
  }
  [[nodiscard]] Sources all_sources(const Statement& statement) const {
    Sources all;
    for (const llvm::Operand& operand : statement.operands) all.add(sources(operand));
    return all;
  }
  /// Whether a compiler would have moved a statement with these sources out of the loop.
  [[nodiscard]] bool is_hoisted(const Sources& inputs) const { return is_loop_ && inputs.empty(); }

  /// An accumulator of npu2's is four registers long, however few of its lanes are used.
  [[nodiscard]] int registers_in(Bank bank, int bytes) const {
    return std::max(registers_for(bytes), bank == Bank::accumulator && generation_ == Generation::npu2 ? 4 : 0);
  }

  void depend(int user, const Sources& inputs, int late = 0) {
    for (const int from : inputs.nodes) node(user).inputs.push_back({from, node(from).step.latency - late});
    for (const Statement* const phi : inputs.phis) phi_uses_.push_back({phi, user, late});
  }

  int add(const Statement& statement, Step step, const Sources& inputs, Habit habit, Bank bank = Bank::scalar,
          int bytes = 0) {
    flow_.nodes.push_back({step, {}, &statement, habit, bank, registers_in(bank, bytes)});
    const int index = static_cast<int>(flow_.nodes.size()) - 1;
    depend(index, inputs);
    return index;
  }
  static Sources result(int index) { return {{index}, {}}; }

  Sources translate(const Statement& statement) {
    if (statement.opcode == "phi") return is_loop_ ? Sources{{}, {&statement}} : Sources{};
    if (statement.opcode == "load") return load(statement);
    if (statement.opcode == "store") return store(statement);
    if (const std::optional<Issued> issued = issued_by(statement)) return instruction(statement, *issued);
    Sources inputs = all_sources(statement);
    if (const std::optional<int> bytes = inlined_copy(statement)) return copy(statement, *bytes);
    if (statement.is_call() && !statement.callee.starts_with("llvm.")) return port(statement, inputs);
    if (is_renaming(statement) || is_hoisted(inputs) || statement.operands.empty() || statement.opcode == "alloca" ||
        statement.opcode == "ret" || (is_loop_ && only_counts(statement)))
      return inputs;
    if (statement.opcode == "getelementptr") return step_pointer(statement, inputs);
    if (statement.opcode == "fptrunc" && converts_bfloat16(statement)) {
      constexpr int rounding_steps = 8;  // on the bits, with a test for NaN
      return result(add(statement, {Slot::scalar, rounding_steps, rounding_steps}, inputs, Habit::scalar_code));
    }
    if (statement.opcode == "fadd" || statement.opcode == "fsub") {
      // The vector unit does it.
      const int inserted = add(statement, {Slot::move, 2, move_latency}, inputs, Habit::scalar_code);
      const int sum =
          add(statement, price_of(Kind::add_floats, 4, generation_).steps[0], result(inserted), Habit::scalar_code);
      return result(add(statement, {Slot::move, 1, move_latency}, result(sum), Habit::scalar_code));
    }
    const int bytes = llvm::vector_bytes(statement.operands[statement.opcode == "select" ? 1 : 0].type);
    // Masks have a byte for each lane here, and are scalars on a core.
    if (bytes > 0 && values_.bank(statement.operands[0].value, generation_) != Bank::scalar)
      return result(add(statement, {Slot::move, registers_for(bytes), move_latency}, inputs, Habit::vector_code));
    return result(add(statement, {Slot::scalar, 1, statement.opcode == "mul" ? 2 : 1}, inputs, Habit::scalar_code));
  }

  /// The hardware counts the turns of a loop, and a load or a store steps its pointer.
  [[nodiscard]] bool only_counts(const Statement& statement) const {
    const auto closes_loop = [](const Statement* user) { return user->opcode == "br"; };
    const std::vector<const Statement*> users = values_.users(statement);
    if (statement.opcode == "icmp") return std::ranges::all_of(users, closes_loop);
    return statement.opcode == "add" && std::ranges::all_of(users, [&](const Statement* user) {
             if (user->opcode != "phi") return user->opcode == "icmp" && only_counts(*user);
             return std::ranges::all_of(values_.users(*user), [&](const Statement* other) {
               return other == &statement || (other->opcode == "icmp" && only_counts(*other));
             });
           });
  }

  /// An index that varies must first be moved to an address register.
  Sources step_pointer(const Statement& statement, const Sources& inputs) {
    const auto indices = std::span(statement.operands).subspan(2);
    const bool fixed = std::ranges::all_of(
        indices, [&](const llvm::Operand& index) { return index.integer() || is_hoisted(sources(index)); });
    flow_.indexed |= !fixed;
    return fixed ? inputs : result(add(statement, {Slot::move, 1, move_latency}, inputs, Habit::scalar_code));
  }

  /// A stream, the cascade or an event: one slot, in the order of the source.
  Sources port(const Statement& statement, Sources inputs) {
    inputs.add(last_port_);
    last_port_ = result(add(statement, {Slot::move, 1, 1}, inputs, Habit::scalar_code));
    return last_port_;
  }

  [[nodiscard]] bool feeds_only(const Statement& statement, const auto& wanted) const {
    return std::ranges::all_of(values_.users(statement),
                               [&](const Statement* user) { return user->block == statement.block && wanted(*user); });
  }

  Sources load(const Statement& statement) {
    const int bytes = llvm::bytes_of(statement.operands[0].type);
    Slot slot = Slot::load;
    // A load can widen or unpack what it reads, on one port each.
    if (feeds_only(statement,
                   [](const Statement& user) { return issues(user, {Kind::widen_floats, Kind::widen_integers}); }))
      slot = Slot::load_a;
    if (feeds_only(statement, [](const Statement& user) { return issues(user, {Kind::unpack}); })) slot = Slot::load_b;
    if (slot != Slot::load) converted_.insert(static_cast<int>(flow_.nodes.size()));
    const bool is_vector =
        bytes > 8 || feeds_only(statement, [](const Statement& user) { return issues(user, {Kind::regroup}); });
    const int index = add(statement, {is_vector ? slot : Slot::load_a, accesses(bytes, generation_), load_latency},
                          all_sources(statement), is_vector ? Habit::vector_code : Habit::scalar_code,
                          is_vector ? Bank::vector : Bank::scalar, bytes);
    order({&statement, pointer_of(statement), index, bytes, false});
    return result(index);
  }

  Sources store(const Statement& statement) {
    const int bytes = llvm::bytes_of(statement.operands[0].type);
    // The core's modes are variables of the host's AIE API.
    if (pointer_of(statement).starts_with("@_ZN9steel_aie")) {
      add(statement, {Slot::scalar, 1, 1}, all_sources(statement), Habit::scalar_code);
      return {};
    }
    // To store a part of a word, the core reads the word first.
    const int slots = bytes < 4 ? load_latency : accesses(bytes, generation_);
    const int index = add(statement, {Slot::store, slots, 1}, all_sources(statement),
                          bytes > 8 ? Habit::vector_code : Habit::scalar_code);
    order({&statement, pointer_of(statement), index, bytes, true});
    return {};
  }

  /// A short `memcpy` or `memset`.
  Sources copy(const Statement& statement, int bytes) {
    const int count = bytes % 16 == 0 ? accesses(bytes, generation_) : base::divide_up(bytes, 4);
    Sources inputs = all_sources(statement);
    if (!statement.callee.starts_with("llvm.memset")) {
      const int index = add(statement, {Slot::load, count, load_latency}, inputs, Habit::vector_code);
      order({&statement, statement.operands[1].value, index, bytes, false});
      inputs = result(index);
    }
    order({&statement, statement.operands[0].value, add(statement, {Slot::store, count, 1}, inputs, Habit::vector_code),
           bytes, true});
    return {};
  }

  enum class Overlap : std::uint8_t { never, in_one_turn, always, unknown };

  /// A compiler follows the steps of one pointer, but cannot relate two that point into one object.
  [[nodiscard]] Overlap overlap(const Access& write, const Access& read) const {
    const std::string_view to = write.pointer, from = read.pointer;
    if (from.empty()) return Overlap::unknown;
    const Values::Address a = values_.address(to), b = values_.address(from);
    if (a.pointer == b.pointer && (a.offset + write.bytes <= b.offset || b.offset + read.bytes <= a.offset))
      return Overlap::never;
    if (values_.are_apart(to, from) || values_.scopes_differ(*write.statement, *read.statement)) return Overlap::never;
    if (values_.object(to) != values_.object(from)) return Overlap::unknown;
    const Statement* const pointer = values_.definition(a.pointer);
    const bool steps = a.pointer == b.pointer && pointer != nullptr && pointer->opcode == "phi" &&
                       pointer->block == write.statement->block;
    return steps ? Overlap::in_one_turn : Overlap::always;
  }

  void order(const Access& access) {
    for (const Access& earlier : accesses_) {
      if (earlier.writes && !access.writes && overlap(earlier, access) != Overlap::never)
        node(access.node).inputs.push_back({earlier.node, store_latency, false});
      if (!earlier.writes && access.writes && overlap(access, earlier) != Overlap::never)
        node(access.node).inputs.push_back({earlier.node, 1, false});
    }
    accesses_.push_back(access);
  }

  /// The operand in the kind of register that the instruction reads.
  Sources fetch(const Statement& user, const llvm::Operand& operand, Bank wanted) {
    Sources inputs = sources(operand);
    const int bytes = llvm::vector_bytes(operand.type);
    if (bytes == 0 || !operand.value.starts_with('%')) return inputs;
    const Bank bank = values_.bank(operand.value, generation_);
    if (is_hoisted(inputs)) {
      if (bank != Bank::scalar && constants_.insert(operand.value).second)
        (wanted == Bank::vector ? flow_.constants.vectors : flow_.constants.accumulators) +=
            registers_in(wanted, bytes);
      return inputs;
    }
    if (wanted == Bank::accumulator)
      for (const int index : inputs.nodes)
        if (node(index).statement->opcode == "load") {
          node(index).step.slot = Slot::load_a;
          node(index).bank = wanted;
        }
    if (bank == wanted || bank == Bank::any || bank == Bank::scalar) return inputs;
    const auto [copy, fresh] = copies_.try_emplace(operand.value);
    if (fresh)
      copy->second =
          add(user, {Slot::move, registers_for(bytes), move_latency}, inputs, Habit::vector_code, wanted, bytes);
    return result(copy->second);
  }

  /// A part can be made where the whole will be, unless it is needed elsewhere too.
  Sources join(const Statement& statement, int bytes) {
    Sources whole;
    for (auto part = statement.operands.begin(); part != statement.operands.end(); ++part) {
      Sources inputs = sources(*part);
      const int part_bytes = llvm::vector_bytes(part->type);
      const Statement* const maker = inputs.nodes.size() == 1 ? node(*inputs.nodes.begin()).statement : nullptr;
      const bool in_place = maker != nullptr && values_.users(*maker).size() == 1 &&
                            std::ranges::find(statement.operands, part->value, &llvm::Operand::value) == part;
      if (part_bytes > 0 && part_bytes < bytes && !in_place && part->value.starts_with('%'))
        inputs = result(add(statement, {Slot::move, 1, 1}, inputs, Habit::vector_code, Bank::vector, part_bytes));
      whole.add(inputs);
    }
    return whole;
  }

  Sources instruction(const Statement& statement, Issued issued) {
    Sources inputs = all_sources(statement);
    if (is_hoisted(inputs)) return {};
    std::vector<std::string_view> key{statement.callee};
    for (const llvm::Operand& operand : statement.operands) key.push_back(operand.value);
    const auto [known, fresh] = results_.try_emplace(key);
    if (!fresh) return known->second;
    if (issued.instruction == Kind::join) return known->second = join(statement, issued.size);

    const Price price = price_of(issued.instruction, issued.size, generation_);
    const int bytes = llvm::vector_bytes(statement.text.substr(0, statement.text.find('@')));
    const Sources first = sources(statement.operands.empty() ? llvm::Operand{} : statement.operands[0]);
    const bool loaded = !first.nodes.empty() && std::ranges::includes(converted_, first.nodes) &&
                        issues(statement, {Kind::widen_floats, Kind::widen_integers, Kind::unpack});
    if (loaded)
      for (const int index : first.nodes) {
        node(index).bank = price.result;
        node(index).registers = registers_in(price.result, bytes) / static_cast<int>(first.nodes.size());
      }
    if (loaded || price.steps.empty()) return known->second = inputs;

    Sources sums, others;
    for (int at = 0; const llvm::Operand& operand : statement.operands) {
      const bool is_sum = at++ < price.accumulators;
      (is_sum ? sums : others).add(fetch(statement, operand, is_sum ? Bank::accumulator : Bank::vector));
    }
    // A store can narrow what it writes.
    if (issues(statement, {Kind::narrow_floats, Kind::narrow_integers, Kind::pack}) &&
        feeds_only(statement, [](const Statement& user) { return user.opcode == "store"; })) {
      sums.add(others);
      return known->second = sums;
    }

    for (std::size_t at = 0; at < price.steps.size(); ++at) {
      const bool last = at + 1 == price.steps.size();
      const int index = add(statement, price.steps[at], others, price.habit, last ? price.result : Bank::scalar, bytes);
      if (at == price.summing) depend(index, sums, price.late);
      if ((issued.instruction == Kind::look_up && last) || (issued.instruction == Kind::open_table && at == 0))
        order({&statement, {}, index, 0, false});
      others = result(index);
    }
    return known->second = others;
  }

  void close_loop() {
    for (const auto& [phi, user, late] : phi_uses_)
      for (const llvm::Operand& incoming : phi->operands)
        for (const int from : sources(incoming).nodes)
          flow_.carried.push_back({{from, node(from).step.latency - late}, user, Habit::recurrence});
    for (const Access& write : accesses_)
      for (const Access& read : accesses_) {
        const Overlap found = write.writes && !read.writes ? overlap(write, read) : Overlap::never;
        flow_.in_place |= found != Overlap::never;
        if (found < Overlap::always) continue;
        const Habit habit = read.pointer.empty()       ? Habit::lookups
                            : found == Overlap::always ? Habit::recurrence
                                                       : Habit::aliasing;
        flow_.carried.push_back({{write.node, store_latency, false}, read.node, habit});
      }
  }

  bool is_loop_;
  const Values& values_;
  Generation generation_;
  Dataflow flow_;
  std::unordered_map<std::string_view, Sources> made_;
  std::map<std::vector<std::string_view>, Sources> results_;  ///< by callee and operands
  std::map<std::string_view, int> copies_;                    ///< of values, in the other kind of register
  std::set<std::string_view> constants_;
  std::set<int> converted_;  ///< the loads that widen or unpack
  std::vector<PhiUse> phi_uses_;
  std::vector<Access> accesses_;
  Sources last_port_;
};

}  // namespace

Dataflow make_dataflow(std::span<const Statement> statements, bool is_loop, const Values& values,
                       Generation generation) {
  return Builder(is_loop, values, generation).build(statements);
}

}  // namespace libsteel::timing
