#include "backend/designs.hpp"

#include <steel/compile.hpp>
#include <steel/passes/schedule.hpp>

#include <string>

namespace steel {
namespace {

void throw_if(const base::Failure& failure) {
  if (failure) throw Error(std::string{failure.message.view()});
}

}  // namespace

Image detail::build_image_or_throw(base::Vec<ir::Graph>& graphs, base::Failure& failure) {
  Image image{build_image(graphs, failure)};
  throw_if(failure);
  return image;
}

ir::Vec<ir::Step> backend::plan_call(const ir::Design& design, int sequence, const ir::Shapes& shapes) {
  base::Failure failure;
  const passes::Checker checker{design, passes::turns_at_call};
  ir::Vec<ir::Step> steps = passes::plan(checker, design.sequences[sequence], shapes, failure);
  throw_if(failure);
  return steps;
}

}  // namespace steel
