#include "expr/compiler/compilation.hpp"

#include "expr/compiler/balance.hpp"
#include "expr/compiler/map.hpp"
#include "expr/compiler/program_size.hpp"
#include "expr/compiler/sequence.hpp"

#include <steel/compiler/analysis/inline.hpp>
#include <steel/compiler/analysis/simplify.hpp>

namespace libsteel::arrays {

using api::expr::Inference, api::expr::Requirement;

Compilation::Compilation(Module module, const Vec<Input>& inputs, const Settings& settings)
    : failure(module.failure), module_(std::move(module)), inputs_(inputs), arguments_(extents_of(inputs, formulas_)) {
  if (!failure) decompose(settings);
  Fabric fabric = choose_fabric(settings);
  lay_out(fabric);
  const int limit = base::smaller(settings.program_bytes, hw::program_bytes);
  if (!failure && program_bytes > limit && fabric.columns >= Fabric::least_divided_columns) {
    for (const Division division : divisions) {
      if (division.layout == Division::apart && is_worth_switches(fabric)) break;
      Fabric divided = fabric;
      divided.division = division;
      lay_out(divided);
      if (!failure && program_bytes <= limit) return;
      failure = {};
    }
    lay_out(fabric);
  }
  if (failure || program_bytes <= settings.program_bytes) return;
  is_too_large = true;
  failure("the function's program is estimated at ", program_bytes, " bytes, but a core holds ",
          settings.program_bytes);
}

Compilation::Compilation(Module module, Graph given, const Vec<Input>& inputs, const Pinned& pinned)
    : graph(std::move(given)),
      plan(pinned.fabric),
      module_(std::move(module)),
      inputs_(inputs),
      arguments_(extents_of(inputs, formulas_)) {
  Graph own = graph;
  Mapper{own, module_, inputs_.size(), plan}.run();
  if (!plan.failure) schedule_with_roll_call();
  if (!plan.failure) table = TableWriter{plan, pinned.primitives}.run();
  failure = plan.failure;
  if (table.bytes() > plan.fabric.table_bytes) failure("the function has too many distinct stages for a core's table");
  if (!failure) program_bytes = estimate_program(plan, table, failure);
}

void Compilation::schedule_with_roll_call() {
  const Fabric& fabric = plan.fabric;
  Task last{base::text("roll call"), {{{fabric.rows, fabric.columns}, 1, {{1, {{.give = {fabric.piece, 0}}}}}}}};
  for (int column = 0; column < fabric.columns; ++column)
    last.runs.push({Way::out, column, {plan.junk(Way::out, column, fabric.rows * fabric.piece)}});
  // The scheduler must know its buffers, but would put other steps behind it.
  schedule_ = Scheduler{plan}.run();
  schedule_.levels = base::larger(schedule_.levels, 1);
  for (Run& run : last.runs) run.level = schedule_.levels - 1;
  plan.tasks.push(last);
}

void Compilation::decompose(const Settings& settings) {
  // Shapes are checked before any pass can hide a mistake.
  ir::Code code = passes::inlined(module_.main, module_.functions);
  requirements_ = Inference{module_, code, arguments_, failure}.requirements;
  if (failure) return;
  if (settings.optimize) code = passes::simplified(code);
  graph = Decomposition{module_, code, settings.bfp16}.run(Inference{module_, code, arguments_, failure}.values);
}

Fabric Compilation::choose_fabric(const Settings& settings) const {
  constexpr int few = 16;
  bool few_rows = true;
  std::int64_t weights = 0, breaks = 1;
  for (const Node& node : graph.nodes) {
    const bool decides = node.code == Opcode::linear || node.code == Opcode::matmul || node.code == Opcode::attention ||
                         node.code == Opcode::result || node.code == Opcode::patches;
    few_rows = few_rows && (!decides || at_most(node.rows, few) == 1);
    if (node.code == Opcode::linear) weights += graph.constants[node.slot].bytes();
    if (node.code == Opcode::attention) ++breaks;
  }
  Fabric fabric = Fabric::choose(settings.target, few_rows, weights / breaks);
  fabric.bfp16 = settings.bfp16 && !few_rows && settings.target.generation == Generation::npu2;
  return fabric;
}

bool Compilation::is_worth_switches(const Fabric& fabric) const {
  // Columns that are apart take about twice as long. A cut has some four switches for each layer of a transformer.
  constexpr double products_per_cycle = 100, switches = 4;
  double products = 0, layers = 0;
  for (const Node& node : graph.nodes) {
    if (node.code == Opcode::linear || node.code == Opcode::matmul)
      products += static_cast<double>(node.rows.typical() * node.columns) * static_cast<double>(graph[node.a].columns);
    if (node.code == Opcode::attention) ++layers;
  }
  const Machine machine = typical_machine(fabric.target.generation);
  return !fabric.few_rows && products / products_per_cycle / fabric.cores() >
                                 switches * base::larger(layers, 1.0) * machine.switch_us * machine.clock_ghz * 1e3;
}

void Compilation::lay_out(Fabric fabric) {
  // The table takes its room from the workspace, on whose size the table depends in turn.
  constexpr int largest_table = 12 * 1024;
  for (fabric.table_bytes = 1024; !failure && !map(fabric); fabric.table_bytes = table.bytes())
    if (table.bytes() > largest_table) failure("the function has too many distinct stages for a core's table");
  is_too_large = failure && (table.bytes() > largest_table || plan.parameters.size() > most_parameters);
  if (!failure) program_bytes = estimate_program(plan, table, failure);
}

bool Compilation::map(Fabric& fabric) {
  do {
    Graph own = graph;
    plan = Plan{fabric};
    Mapper{own, module_, inputs_.size(), plan}.run();
  } while (plan.failure && fabric.halve_objects());
  if (!plan.failure && fabric.balances()) Balancer{plan}.run();
  if (!plan.failure) schedule_ = Scheduler{plan}.run();
  if (!plan.failure) table = TableWriter{plan}.run();
  failure = plan.failure;
  return table.bytes() <= fabric.table_bytes;
}

Vec<Node> Compilation::results() const {
  Vec<Node> all;
  for (const int root : graph.roots)
    if (graph[root].code == Opcode::result) all.push(graph[root]);
  return all;
}

Vec<Requirement> Compilation::match_rows(int index, const Node& node) {
  const Size own = Size::of_argument(formulas_, index, api::expr::typical_rows);
  Vec<Requirement> all;
  if (own != node.rows)
    all.push({Size::apply(Opcode::equal, own, node.rows),
              base::text("argument ", index + 1, " must have as many rows as ",
                         index < inputs_.size() ? "the others" : "the function gives")});
  if (const std::int64_t bytes = node.columns * bytes_of(node.type); bytes % hw::word_bytes != 0)
    all.push({at_most(own * bytes % hw::word_bytes, 0),
              base::text("argument ", index + 1, " must be whole 4-byte words, which is what a DMA moves")});
  return all;
}

void Compilation::write(ir::Builder& builder, const Homes& homes, const Declare& declare) {
  const ir::Builder::LibraryCode library{builder};
  write_sequence(builder, Cores{builder, plan, table}, "main", homes, declare);
}

void Compilation::write_sequence(ir::Builder& builder, const Cores& cores, std::string_view name, const Homes& homes,
                                 const Declare& declare) {
  builder.add_sequence({name}, [&] {
    builder.add_metadata("program_bytes", program_bytes);
    Vec<Node> passed;
    for (int index = 0; index < inputs_.size(); ++index)
      passed.push({{.type = inputs_[index].type}, arguments_[index]});
    for (const Node& result : results()) passed.push(result);
    Vec<Binding> tensors(passed.size());
    Vec<ir::Ref> leaves(passed.size());
    Vec<Requirement> requirements;
    for (int index = 0; index < passed.size(); ++index) {
      const Node& node = passed[index];
      if (index < inputs_.size() && node.is_number) {
        leaves[index] = builder.operation(Opcode::cast, Scalar::i64, builder.add_scalar({Scalar::i32, 4}));
        continue;
      }
      tensors[index] = {declare(index, node, index < inputs_.size() ? ir::Access::in : ir::Access::out), 0,
                        bytes_of(node.type)};
      if (node.rows.is_constant()) continue;
      leaves[index] = builder.extent(tensors[index].tensor, 0);
      for (const Requirement& requirement : match_rows(index, node)) requirements.push(requirement);
    }
    constexpr int any[] = {ir::dynamic_extent};
    for (const ir::Access access : homes.tensors) tensors.push({builder.add_tensor(access, {Scalar::u8, 1}, any)});
    const ir::ArgumentId scratch = builder.add_scratch();

    Vec<Binding> bindings;
    const auto at = [&](const Home& home) { return Binding{tensors[passed.size() + home.tensor].tensor, home.offset}; };
    for (const Buffer& buffer : plan.buffers)
      bindings.push(buffer.kind == Buffer::Kind::scratch    ? Binding{scratch, schedule_.offsets[bindings.size()]}
                    : buffer.kind == Buffer::Kind::argument ? tensors[buffer.index]
                    : buffer.kind == Buffer::Kind::constant ? at(homes.constants[buffer.index])
                                                            : at(homes.caches[buffer.index]));
    SequenceWriter writer{builder, cores, formulas_, leaves};
    for (const Requirement& requirement : requirements_) writer.require(requirement);
    for (const Requirement& requirement : requirements) writer.require(requirement);
    writer.write(plan, schedule_, bindings);
  });
}

}  // namespace libsteel::arrays
