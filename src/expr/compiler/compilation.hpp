#pragma once

#include "expr/compiler/schedule.hpp"
#include "expr/compiler/table.hpp"

#include <steel/ir/builder.hpp>

#include <cstdint>
#include <functional>

namespace libsteel::arrays {

using api::expr::detail::Input;

struct Settings {
  Target target;
  bool bfp16 = false;
  bool optimize = true;  ///< without it, intrinsics are inlined and no other pass runs on the traced code
  int program_bytes = hw::program_bytes;  ///< that the estimate of a core's program may reach
};

/// What functions must have in common to share one configuration.
struct Pinned {
  Fabric fabric;
  Vec<Text> primitives = {};
};

class Cores;

/// Where a constant or a cache lies: in one of the tensors that a call takes after its results.
struct Home {
  int tensor = 0;
  std::int64_t offset = 0;
};

struct Homes {
  Vec<ir::Access> tensors;
  Vec<Home> constants, caches;
};

/// An array function, compiled for given arguments. Its sizes point into it, so it stays where it is made.
class Compilation {
 public:
  base::Failure failure;
  Graph graph;
  Plan plan{{}};
  Table table;
  int program_bytes = 0;      ///< the estimate for each core
  bool is_too_large = false;  ///< it failed, but its parts might not

  Compilation(Module module, const Vec<Input>& inputs, const Settings& settings);
  /// For cores whose table another function may overwrite as soon as a call has returned.
  Compilation(Module module, Graph given, const Vec<Input>& inputs, const Pinned& pinned);
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;

  /// The nodes of its results, in order.
  [[nodiscard]] Vec<Node> results() const;
  /// What a call must meet, and the formulas behind that.
  [[nodiscard]] const Vec<api::expr::Requirement>& requirements() const { return requirements_; }
  [[nodiscard]] const api::expr::Formulas& formulas() const { return formulas_; }

  /// Adds the tensor of an argument or a result to the call. `index` counts both.
  using Declare = std::function<ir::ArgumentId(int index, const Node& node, ir::Access access)>;
  /// Records the design. Its call takes the tensors of `homes` after the results.
  void write(ir::Builder& builder, const Homes& homes, const Declare& declare);
  /// Only its sequence.
  void write_sequence(ir::Builder& builder, const Cores& cores, std::string_view name, const Homes& homes,
                      const Declare& declare);

 private:
  void decompose(const Settings& settings);
  [[nodiscard]] Fabric choose_fabric(const Settings& settings) const;
  /// Whether the function is so much work that a cut costs less than columns that stand idle.
  [[nodiscard]] bool is_worth_switches(const Fabric& fabric) const;
  /// Makes the plan, the table and the estimate.
  void lay_out(Fabric fabric);
  /// False if the table needs more room than the fabric has left it.
  bool map(Fabric& fabric);
  /// So that a call ends only when every core has come to the end of its table.
  void schedule_with_roll_call();
  /// What a call must meet if the rows of an argument or a result are not fixed.
  Vec<api::expr::Requirement> match_rows(int index, const Node& node);

  Module module_;
  api::expr::Formulas formulas_;
  Vec<Input> inputs_;
  Vec<Extents> arguments_;
  Vec<api::expr::Requirement> requirements_;
  Schedule schedule_;
};

}  // namespace libsteel::arrays
