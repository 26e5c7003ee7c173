// The halves of `expr::Design` that need the compiler.
#include "base/messages.hpp"
#include "expr/compiler/compilation.hpp"
#include "expr/compiler/listing.hpp"

#include <steel/compiler/analysis/simplify.hpp>
#include <steel/expr/traced.hpp>
#include <steel/ir/print.hpp>

namespace libsteel::api::expr::detail {

void record(ir::Builder& builder, const Module& module, const Vec<Input>& inputs,
            std::span<const std::span<const int>> declared, bool optimize) {
  arrays::Compilation compilation{module, inputs, {builder.target(), false, optimize}};
  if (compilation.is_too_large)
    return (void)builder.refuse(
        base::text(compilation.failure.message, "; an expr::Function cuts it into several designs"));
  if (compilation.failure) return (void)builder.refuse(compilation.failure.message);
  compilation.write(builder, {}, [&](int index, const arrays::Node& node, ir::Access access) {
    const int extents[] = {node.rows.is_constant() ? static_cast<int>(node.rows.constant()) : dynamic,
                           static_cast<int>(node.columns)};
    return builder.add_tensor(access, {node.type, arrays::bytes_of(node.type)},
                              access == ir::Access::in ? declared[index] : extents);
  });
}

std::string listing(const Module& module, const Vec<Input>& inputs, Stage stage, Target target) {
  const arrays::Compilation compilation{module, inputs, {.target = target, .program_bytes = INT32_MAX}};
  if (compilation.failure) fail("{}", compilation.failure.message);
  if (stage == Stage::kernel) return std::string(arrays::listing(compilation.plan).view());
  Text out;
  for (int index = 0; stage == Stage::traced && index < module.names.size(); ++index)
    out << "function #" << index << " " << module.names[index] << "\n" << ir::print(module.functions[index]);
  ir::Code code = stage == Stage::traced ? module.main : passes::inlined(module.main, module.functions);
  if (stage == Stage::folded) passes::fold_constants(code);
  out << "main\n" << ir::print(stage == Stage::simplified ? passes::simplified(code) : code);
  return std::string(out.view());
}

}  // namespace libsteel::api::expr::detail
