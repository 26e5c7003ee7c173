#pragma once

#include <steel/base/error.hpp>
#include <steel/expr/intrinsic.hpp>
#include <steel/ir/print.hpp>

#include <cstdint>
#include <string>
#include <string_view>

/// The intrinsics that come with steel, and the list of them.
namespace libsteel::api::expr {
namespace detail {

/// The functions of <steel/kernels/formulas.hpp> that `ir::Opcode::formula` names.
enum class Formula : std::uint8_t { relu, sigmoid, silu, gelu };
inline constexpr const char* formula_names[] = {"relu", "sigmoid", "silu", "gelu"};

template <Formula Which>
inline constexpr auto formula = [](Expr<float> x) {
  const int id = x.body().emit(
      {.code = ir::Opcode::formula, .type = ir::Scalar::f32, .a = x.id(), .imm = static_cast<int>(Which)});
  return Expr<float>{x.body(), id};
};

}  // namespace detail

inline constexpr Intrinsic relu{"relu", "x where it is positive, and else 0", detail::formula<detail::Formula::relu>};
inline constexpr Intrinsic clamp{"clamp", "x, brought into the range from low to high",
                                 [](Expr<float> x, Expr<float> low, Expr<float> high) {
                                   const auto raised = select(x < low, low, x);  // max would not keep a NaN
                                   return select(high < raised, high, raised);
                                 }};
inline constexpr Intrinsic sigmoid{"sigmoid", "The logistic function", detail::formula<detail::Formula::sigmoid>};
inline constexpr Intrinsic silu{"silu", "x times its sigmoid", detail::formula<detail::Formula::silu>};
inline constexpr Intrinsic gelu{"gelu", "The Gaussian error linear unit, in its tanh form",
                                detail::formula<detail::Formula::gelu>};

/// steel's intrinsics, followed by those that it is given.
class Registry {
 public:
  struct Entry {
    std::string name;
    std::string signature;  ///< "clamp(float, float, float) -> float"
    std::string comment;
    ir::Code body;
  };

  /// Throws `Error` if two have one name.
  template <class... Functions>
  explicit Registry(const Intrinsic<Functions>&... more) {
    [this](const auto&... all) { (this->add(all), ...); }(relu, clamp, sigmoid, silu, gelu, more...);
  }

  [[nodiscard]] const Entry* begin() const { return entries_.begin(); }
  [[nodiscard]] const Entry* end() const { return entries_.end(); }

  /// Null if there is none of that name.
  [[nodiscard]] const Entry* find(std::string_view name) const {
    for (const Entry& entry : entries_)
      if (entry.name == name) return &entry;
    return nullptr;
  }

 private:
  template <class Function>
  void add(const Intrinsic<Function>& intrinsic) {
    const std::string name{intrinsic.name};
    if (find(name) != nullptr) throw Error("two intrinsics are named '" + name + "'");
    Module module;
    const int index = intrinsic.add_to(module);
    const ir::Code& body = module.functions[index];
    std::string signature = name + "(";
    for (const ir::Op& op : body.ops) {
      if (op.code == ir::Opcode::argument) signature += std::string(op.slot > 0 ? ", " : "") + ir::traits(op.type).name;
      if (op.code == ir::Opcode::result) signature += std::string(") -> ") + ir::traits(op.type).name;
    }
    entries_.push({name, signature, std::string(intrinsic.comment), body});
  }

  Vec<Entry> entries_;
};

}  // namespace libsteel::api::expr
