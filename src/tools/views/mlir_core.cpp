#include "backend/cores/kernels.hpp"
#include "tools/views/mlir_scopes.hpp"

#include <algorithm>
#include <set>

namespace libsteel::views::mlir {
namespace {

using ir::Opcode;
using ir::Scalar;

/// A symbol is declared once, with the arguments of the first kernel that has it.
const ir::Kernel& declaration_of(const ir::Design& design, const ir::Kernel& kernel) {
  return *std::ranges::find(design.kernels, kernel.symbol, &ir::Kernel::symbol);
}

Memref memref_of(const ir::KernelArgument& argument) {
  return Memref::of(argument.element.scalar, argument.count * argument.element.bytes);
}

std::string signature(const ir::Kernel& kernel) {
  std::string types;
  for (const ir::KernelArgument& argument : kernel.arguments)
    extend(types, argument.count > 0 ? memref_of(argument).name() : type_name(argument.element.scalar));
  return types;
}

/// A prebuilt object keeps its name. Any other is named after the first kernel of its source.
std::string object_of(const ir::Design& design, int index) {
  const ir::Source& source = design.sources[index];
  const ir::Text& prebuilt = design.target.generation == Generation::npu1 ? source.npu1_object : source.npu2_object;
  if (!prebuilt.empty()) return std::string(prebuilt.view());
  return fmt::format("{}.o", backend::symbol_of(*std::ranges::find(design.kernels, index, &ir::Kernel::source)));
}

/// The function that sets the modes in which a kernel starts, since the dialects have no operation for that.
std::string mode_setter(ir::Rounding mode) { return fmt::format("steel_start_in_mode_{}", static_cast<int>(mode)); }

class CoreWriter {
 public:
  CoreWriter(const ir::Design& design, const Symbols& symbols, const ir::CoreConfig& core, int depth)
      : design_(design), symbols_(symbols), core_(core), code_(design.programs[core.program]), body_(depth) {}

  void write(Lines& out) && {
    for (const ir::Op& op : code_.ops) values_.push_back({translate(op), op.type});
    arith_.write_constants(out);
    out.append(body_);
  }

 private:
  [[nodiscard]] const Value& value(int index) const { return values_[index]; }
  Value number(std::int64_t count) { return arith_.constant(Scalar::i32, count); }

  Value ring_position(int slot, std::int64_t steps) {
    Value oldest = scopes_.read({State::oldest, slot});
    if (steps == 0) return oldest;
    const Value size = number(core_.slots[slot].objects.size()),
                sum = arith_.binary(Opcode::add, oldest, number(steps));
    const Value inside = arith_.binary(Opcode::less, sum, size);
    return arith_.select(inside, sum, arith_.binary(Opcode::subtract, sum, size));
  }

  void take(int slot, std::int64_t count) {
    body_.line("aie.use_lock({}, AcquireGreaterEqual, {})", symbols_.lock_values[core_.slots[slot].acquire], count);
  }
  void give(int slot, std::int64_t count) {
    body_.line("aie.use_lock({}, Release, {})", symbols_.lock_values[core_.slots[slot].release], count);
  }

  /// A lock's count must be a constant, so the missing objects are taken one by one.
  void acquire(const ir::Op& op) {
    const Value held = scopes_.read({State::held, op.slot}), wanted = number(op.count());
    body_.open(
        fmt::format("scf.for {} = {} to {} step {} : i32", arith_.fresh(), held.name, wanted.name, number(1).name));
    take(op.slot, 1);
    body_.close();
    scopes_.write({State::held, op.slot}, arith_.binary(Opcode::maximum, held, wanted));
  }

  void release(const ir::Op& op) {
    give(op.slot, op.count());
    const Value held = scopes_.read({State::held, op.slot});
    scopes_.write({State::held, op.slot}, arith_.binary(Opcode::subtract, held, number(op.count())));
    if (core_.slots[op.slot].objects.size() > 1)
      scopes_.write({State::oldest, op.slot}, ring_position(op.slot, op.count()));
  }

  std::string as_index(const Value& integer) {
    return arith_.emit(fmt::format("arith.index_cast{} {} : {} to index",
                                   ir::traits(integer.type).is_signed ? "" : "ui", integer.name,
                                   type_name(integer.type)));
  }

  [[nodiscard]] const Buffer& first_buffer(int slot) const { return symbols_.buffers[core_.slots[slot].objects[0]]; }

  /// The type of an `object`, which the core must use as elements of type `element`.
  const Memref& type_of(int object, Scalar element) {
    const int slot = code_.ops[object].slot;
    const Memref& type = first_buffer(slot).type;
    if (std::string_view(type_name(element)) != type_name(type.element))
      refuse(design_, core_.slots[slot].name_id, "objects that are used with two types of element");
    return type;
  }

  std::string object(const ir::Op& op) {
    const ir::Vec<int>& ring = core_.slots[op.slot].objects;
    if (ring.size() == 1) return "%" + first_buffer(op.slot).name;
    const std::string type = first_buffer(op.slot).type.name(),
                      position = as_index(ring_position(op.slot, op.position()));
    std::string result = arith_.emit(fmt::format("scf.index_switch {} -> {}", position, type));
    for (int at = 0; at < ring.size(); ++at)
      body_.line("{} {{ scf.yield %{} : {} }}", at + 1 < ring.size() ? fmt::format("case {}", at) : "default",
                 symbols_.buffers[ring[at]].name, type);
    return result;
  }

  /// What follows `memref.load` or the value of `memref.store`.
  std::string element(const ir::Op& op, Scalar stored) {
    return fmt::format("{}[{}] : {}", value(op.a).name, as_index(value(op.b)), type_of(op.a, stored).name());
  }
  [[nodiscard]] Scalar stored_type(const ir::Op& op) const { return Memref::of(value(op.a).type, 0).element; }

  void call(const ir::Op& op) {
    const ir::Kernel& kernel = declaration_of(design_, design_.kernels[op.kernel()]);
    if (kernel.arguments.size() != op.list.count) refuse(design_, core_.name_id, "a kernel with two signatures");
    std::string operands;
    for (int at = op.list.first; const ir::KernelArgument& argument : kernel.arguments) {
      const int operand = code_.lists[at++];
      std::string name = value(operand).name;
      if (code_.ops[operand].code == Opcode::object) {
        const Memref wanted = memref_of(argument), given = type_of(operand, wanted.element);
        if (given.count != wanted.count)
          name =
              arith_.emit(fmt::format("memref.reinterpret_cast {} to offset: [0], sizes: [{}], strides: [1] : {} to {}",
                                      name, wanted.count, given.name(), wanted.name()));
      }
      extend(operands, name);
    }
    if (const ir::Rounding mode = design_.kernels[op.kernel()].rounding; mode != ir::Rounding::inherited)
      body_.line("func.call @{}() : () -> ()", mode_setter(mode));
    body_.line("func.call @{}({}) : ({}) -> ()", backend::symbol_of(kernel), operands, signature(kernel));
  }

  /// Returns the name of the operation's value.
  std::string translate(const ir::Op& op) {
    const int id = static_cast<int>(values_.size());
    if (!ir::is(op.code, ir::opens_scope) && !ir::is(op.code, ir::has_value)) return perform(op), "";
    switch (op.code) {
      case Opcode::constant:
        return arith_.constant(op.type, op.bits()).name;
      case Opcode::select:
        return arith_.select(value(op.a), value(op.b), value(op.c)).name;
      case Opcode::axis_index:
        return value(op.b).name;
      case Opcode::part:
        refuse(design_, core_.name_id, "a row of an object as a kernel's argument");
      case Opcode::cast:
        return arith_.cast(value(op.a), op.type).name;
      case Opcode::variable:
        return scopes_.write({State::variable, id}, value(op.a)), "";
      case Opcode::read:
        return scopes_.read({State::variable, op.a}).name;
      case Opcode::loop:
      case Opcode::forever:
      case Opcode::when:
        return scopes_.open(id, op.a < 0 ? Value{} : value(op.a));
      case Opcode::object:
        return object(op);
      case Opcode::load:
        return arith_.cast({arith_.emit("memref.load " + element(op, stored_type(op))), stored_type(op)}, op.type).name;
      case Opcode::parameter: {
        const Buffer& words = first_buffer(op.slot);
        const std::string load =
            fmt::format("memref.load %{}[{}] : {}", words.name, arith_.index(op.word()), words.type.name());
        return arith_.from_word({arith_.emit(load), Scalar::u32}, op.type).name;
      }
      case Opcode::receive: {
        const std::string word = arith_.emit(fmt::format("aie.get_stream({} : i32) : i32", number(0).name));
        return arith_.from_word({word, Scalar::u32}, op.type).name;
      }
      default:
        return arith_.binary(op.code, value(op.a), value(op.b)).name;
    }
  }

  void perform(const ir::Op& op) {
    switch (op.code) {
      case Opcode::write:
        return scopes_.write({State::variable, op.a}, value(op.b));
      case Opcode::end:
        return scopes_.close();
      case Opcode::acquire:
        return acquire(op);
      case Opcode::release:
        return release(op);
      case Opcode::take:
        return take(op.slot, op.count());
      case Opcode::give:
        return give(op.slot, op.count());
      case Opcode::store: {
        const Value stored = arith_.cast(value(op.c), stored_type(op));
        return body_.line("memref.store {}, {}", stored.name, element(op, stored.type));
      }
      case Opcode::send: {
        const Value word = arith_.to_word(value(op.a));
        return body_.line("aie.put_stream({} : i32, {} : i32)", number(0).name, word.name);
      }
      default:
        return call(op);
    }
  }

  const ir::Design& design_;
  const Symbols& symbols_;
  const ir::CoreConfig& core_;
  const ir::Code& code_;
  Lines body_;
  Values arith_{body_};
  Scopes scopes_{code_, body_, arith_};
  std::vector<Value> values_;  ///< of each operation so far
};

}  // namespace

void write_kernels(Lines& out, const ir::Design& design) {
  for (const ir::Kernel& kernel : design.kernels)
    if (&kernel == &declaration_of(design, kernel))
      out.line("func.func private @{}({}) attributes {{link_with = {}}}", backend::symbol_of(kernel), signature(kernel),
               quote(object_of(design, kernel.source)));
  std::set<ir::Rounding> modes;
  for (const ir::Kernel& kernel : design.kernels)
    if (kernel.rounding != ir::Rounding::inherited) modes.insert(kernel.rounding);
  for (const ir::Rounding mode : modes) {
    out.line("// In steel_modes.o: extern \"C\" void {}() {{ set_rnd({}); clr_sat(); }}", mode_setter(mode),
             static_cast<int>(mode));
    out.line("func.func private @{}() attributes {{link_with = \"steel_modes.o\"}}", mode_setter(mode));
  }
}

void write_core(Lines& out, const ir::Design& design, const Symbols& symbols, int core) {
  const ir::CoreConfig& placed = design.cores[core];
  out.open(fmt::format("%core_{}_{} = aie.core({})", placed.tile.col, placed.tile.row, tile_value(placed.tile)));
  CoreWriter(design, symbols, placed, out.depth()).write(out);
  out.line("aie.end");
  out.close(fmt::format(" {{stack_size = {} : i32}} loc({})", symbols.stack_bytes[core],
                        quote(design.names.entries[placed.name_id].name.view())));
}

}  // namespace libsteel::views::mlir
