#include "backend/cores/generate.hpp"

#include "backend/cores/expressions.hpp"
#include "backend/cores/kernels.hpp"
#include "backend/cores/prelude.hpp"
#include "base/messages.hpp"

#include <steel/base/error.hpp>
#include <steel/ir/evaluate.hpp>

#include <fmt/core.h>

#include <map>
#include <set>
#include <span>

namespace libsteel::backend {
namespace {

using ir::Opcode;
using ir::Scalar;

std::span<const int> list_of(const ir::Code& code, const ir::Op& op) {
  return {code.lists.data() + op.list.first, static_cast<std::size_t>(op.list.count)};
}

/// The objects that the loop at `loop` may reach through `__restrict` pointers: none if it synchronizes, for accesses
/// through such a pointer may cross a lock call. Objects of different slots never overlap; two of one slot may be one.
std::vector<int> unaliased_objects(const ir::Code& code, int loop) {
  struct Use {
    std::set<int> objects;
    bool written = false;
  };
  std::map<int, Use> slots;
  const auto note = [&](int value, bool written) {
    value = code.whole_of(value);
    if (code.ops[value].code != Opcode::object) return;
    Use& use = slots[code.ops[value].slot];
    use.objects.insert(value);
    use.written = use.written || written;
  };
  for (int at = loop + 1; at < code.ops[loop].scope_end(); ++at) {
    const ir::Op& op = code.ops[at];
    if (ir::is(op.code, ir::synchronizes)) return {};
    if (op.code == Opcode::load || op.code == Opcode::store) note(op.a, op.code == Opcode::store);
    if (op.code == Opcode::call)
      for (const int argument : list_of(code, op)) note(argument, true);
  }
  std::vector<int> objects;
  for (const auto& [slot, use] : slots)
    for (const int object : use.objects)
      if (object < loop && (use.objects.size() == 1 || !use.written)) objects.push_back(object);
  return objects;
}

/// `word` holds the 32 bits of a value; those of a bfloat16 are a float's.
std::string from_word(Scalar type, const std::string& word) {
  if (type == Scalar::f32) return fmt::format("as_float({})", word);
  return fmt::format("{}({}{})", held_as(type), word, type == Scalar::bf16 ? " >> 16" : "");
}

std::string to_word(Scalar type, int value) {
  if (type == Scalar::f32) return fmt::format("as_bits(v{})", value);
  return fmt::format("uint32_t(v{}){}", value, type == Scalar::bf16 ? " << 16" : "");
}

std::string element(const ir::Op& access) {
  if (access.bound() == 0) return fmt::format("v{}[v{}]", access.a, access.b);
  return fmt::format("v{}[inside(v{}, {})]", access.a, access.b, access.bound());
}

/// Whether a release on the object's slot can come between the operation that names the object and its `user`.
bool may_be_released(const ir::Code& code, int object, int user) {
  int last = user;  // the end of the outermost loop that repeats the use, but not the naming
  for (int id = user - 1; id > object; --id)
    if (ir::is(code.ops[id].code, ir::opens_scope) && code.ops[id].code != Opcode::when &&
        code.ops[id].scope_end() > user)
      last = code.ops[id].scope_end();
  for (int id = object; id < last; ++id)
    if (code.ops[id].code == Opcode::release && code.ops[id].slot == code.ops[object].slot) return true;
  return false;
}

class Generator {
 public:
  Generator(const ir::Design& design, const ir::Code& code) : design_(design), code_(code), expressions_(code) {}

  std::string source() && {
    declare_kernels();
    open("static void run(const uint32_t* table) {", "}");
    line("set_rnd(rnd_conv_even);");
    std::set<int> slots;
    for (const ir::Op& op : code_.ops)
      if (op.slot >= 0) slots.insert(op.slot);
    for (const int slot : slots) line(fmt::format("Ring s{0} = ring<{0}>(table);", slot));
    for (int index = 0; index < code_.ops.size(); ++index) translate(index);
    close();
    return fmt::format("{}{}{}", core_prelude, text_, core_postlude);
  }

 private:
  void line(std::string_view text) { text_ += fmt::format("{:{}}{}\n", "", 2 * closers_.size(), text); }
  void open(std::string_view opener, std::string closer) {
    line(opener);
    closers_.push_back(std::move(closer));
  }
  void close() {
    const std::string closer = std::move(closers_.back());
    closers_.pop_back();
    line(closer);
  }

  void declare_kernels() {
    std::set<std::string> declarations;
    for (const int index : kernels_called(code_)) {
      const ir::Kernel& kernel = design_.kernels[index];
      std::string parameters;
      for (const ir::KernelArgument& argument : kernel.arguments) {
        parameters += parameters.empty() ? "" : ", ";
        parameters += argument.count > 0 ? "void*" : ir::traits(argument.element.scalar).cpp;
      }
      declarations.insert(fmt::format("extern \"C\" void {}({});", symbol_of(kernel), parameters));
    }
    if (declarations.empty()) return;
    open("namespace kernels {", "}\n");
    for (const std::string& declaration : declarations) line(declaration);
    close();
  }

  void open_loop(int index) {
    const ir::Op& op = code_.ops[index];
    const std::string head = fmt::format("for ({0} v{1} = 0; v{1} < v{2}; ++v{1}) {{", held_as(op.type), index, op.a);
    std::string parameters;
    std::string arguments;
    if (index > restricted_until_)
      for (const int object : unaliased_objects(code_, index)) {
        const char* comma = arguments.empty() ? "" : ", ";
        parameters += fmt::format("{}{}* __restrict v{}", comma, held_as(code_.ops[object].type), object);
        arguments += fmt::format("{}v{}", comma, object);
      }
    if (arguments.empty()) return open(head, "}");
    restricted_until_ = op.scope_end();
    open(fmt::format("[&]({}) {{ {}", parameters, head), fmt::format("}} }}({});", arguments));
  }

  void call(const ir::Op& op) {
    std::string arguments;
    for (const int value : list_of(code_, op)) {
      const ir::Op& argument = code_.ops[value];
      arguments += arguments.empty() ? "" : ", ";
      // A part is spelled out here, where its object may go by a `__restrict` pointer.
      if (argument.code == Opcode::part) {
        arguments += fmt::format("(char*)v{} + {} * v{}", argument.a, argument.element_bytes(), argument.b);
        continue;
      }
      arguments += argument.type == Scalar::bf16 && argument.code != Opcode::object
                       ? fmt::format("__builtin_bit_cast(bfloat16, v{})", value)
                       : fmt::format("v{}", value);
    }
    const ir::Kernel& kernel = design_.kernels[op.kernel()];
    std::int64_t elements = 0;
    for (const ir::KernelArgument& argument : kernel.arguments) elements += argument.count;
    if (kernel.rounding != ir::Rounding::inherited)
      line(fmt::format("start_kernel({});", static_cast<int>(kernel.rounding)));
    if (design_.sources[kernel.source].kind == ir::SourceKind::prebuilt)
      line(fmt::format("steel_prebuilt_call({});", elements));
    line(fmt::format("kernels::{}({});", symbol_of(kernel), arguments));
  }

  void translate(int index) {
    const ir::Op& op = code_.ops[index];
    ir::for_each_operand(code_, op, [&](int operand) {
      const int value = code_.whole_of(operand);
      if (code_.ops[value].code == Opcode::object && may_be_released(code_, value, index))
        line(fmt::format("s{}.expect_held(n{});", code_.ops[value].slot, value));
    });
    const char* type = held_as(op.type);
    const auto define = [&](const std::string& value) { line(fmt::format("const {} v{} = {};", type, index, value)); };
    // A count of zero would turn a lock operation into another one.
    const auto counted = [&](const std::string& statement) { op.count() > 0 ? line(statement) : void(); };
    switch (op.code) {
      case Opcode::variable:
        return line(fmt::format("{} v{} = v{};", type, index, op.a));
      case Opcode::read:
        return define(fmt::format("v{}", op.a));
      case Opcode::write:
        return line(fmt::format("v{} = v{};", op.a, op.b));
      case Opcode::loop:
        return open_loop(index);
      case Opcode::forever:
        return open("for (;;) {", "}");
      case Opcode::when:
        return open(fmt::format("if (v{}) {{", op.a), "}");
      case Opcode::end:
        return close();
      case Opcode::acquire:
        return counted(fmt::format("s{}.hold({});", op.slot, op.count()));
      case Opcode::release:
        return counted(fmt::format("s{}.hand_over({});", op.slot, op.count()));
      case Opcode::take:
        return counted(fmt::format("steel_take(s{}.take_lock, {});", op.slot, op.count()));
      case Opcode::give:
        return counted(fmt::format("steel_give(s{}.give_lock, {});", op.slot, op.count()));
      case Opcode::axis_index:
        return define(fmt::format("inside(v{}, {})", op.b, op.bound()));
      case Opcode::object:
        line(fmt::format("[[maybe_unused]] const uint32_t n{} = s{}.released + {};", index, op.slot, op.position()));
        return line(
            fmt::format("auto* const v{} = static_cast<{}*>(s{}.object({}));", index, type, op.slot, op.position()));
      case Opcode::part:
        return;
      case Opcode::load:
        return define(element(op));
      case Opcode::store:
        return line(fmt::format("{} = v{};", element(op), op.c));
      case Opcode::call:
        return call(op);
      case Opcode::parameter:
        return define(
            from_word(op.type, fmt::format("static_cast<volatile uint32_t*>(s{}.object(0))[{}]", op.slot, op.word())));
      case Opcode::receive:
        return define(from_word(op.type, "uint32_t(get_ss_int())"));
      case Opcode::send:
        return line(fmt::format("put_ms(int({}));", to_word(code_.ops[op.a].type, op.a)));
      default:
        if (!ir::is(op.code, ir::pure) || !ir::may_stand_in(op.code, ir::worker_code))
          fail("the image has the operation '{}' in a worker", ir::traits(op.code).name);
        return define(expressions_.of(index));
    }
  }

  const ir::Design& design_;
  const ir::Code& code_;
  Expressions expressions_;
  std::string text_;
  std::vector<std::string> closers_;
  std::int64_t restricted_until_ = -1;  ///< the end of the last loop with `__restrict` pointers
};

}  // namespace

std::string generate_core(const ir::Design& design, int program) {
  return Generator(design, design.programs[program]).source();
}

}  // namespace libsteel::backend
