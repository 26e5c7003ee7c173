#pragma once

#include "tools/views/mlir_values.hpp"

#include <map>
#include <vector>

namespace libsteel::views::mlir {

/// Something that changes as a core runs: a variable, how many objects of a slot it holds, or which is the oldest.
struct State {
  enum Kind : std::uint8_t { variable, held, oldest } kind;
  int index;  ///< the variable's operation, or the slot

  friend auto operator<=>(State, State) = default;
};

/// Writes a core's loops and branches. mlir-aie lets a core allocate nothing on its stack, so each scope passes on
/// the states that it changes as values.
class Scopes {
 public:
  Scopes(const ir::Code& code, Lines& body, Values& arith) : code_(code), body_(body), arith_(arith) {}

  /// A slot's states start at 0.
  Value read(State state);
  void write(State state, Value value) { current_[state] = std::move(value); }

  /// `operand` is the opener's count or condition. Returns the name of a loop's counter.
  std::string open(int opener, const Value& operand);
  void close();

 private:
  using List = std::vector<Value>;
  struct Scope {
    int opener;
    /// A stream operation must stand directly in its core. So a scope that holds one is made of blocks and branches.
    bool flat = false;
    std::vector<State> changed = {};
    List before = {}, after = {};
    Value counter = {};
  };

  [[nodiscard]] Scope survey(int opener) const;
  List read_all(const Scope& scope);
  void write_all(const Scope& scope, const List& values);
  List renamed(List values);
  void open_region(const Scope& scope, const Value& operand);
  void close_region(const Scope& scope);
  void open_blocks(const Scope& scope, const Value& operand);
  void close_blocks(const Scope& scope);

  const ir::Code& code_;
  Lines& body_;
  Values& arith_;
  std::map<State, Value> current_;
  std::vector<Scope> open_;
};

}  // namespace libsteel::views::mlir
