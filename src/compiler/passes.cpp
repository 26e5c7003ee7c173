#include "compiler/passes.hpp"

#include <steel/base/throw.hpp>
#include <steel/compile.hpp>

#include <string>

namespace steel {

Image passes::compile_graphs(base::Vec<ir::Graph> graphs) {
  base::Failure failure;
  Image image{detail::build_image(graphs, failure)};
  if (failure) base::throw_error(failure.message);
  return detail::with_stock_headers(image.bytes());
}

}  // namespace steel
