#include "compiler/passes.hpp"

#include "base/messages.hpp"

#include <steel/compile.hpp>

namespace libsteel {

Image passes::compile_graphs(base::Vec<ir::Graph> graphs) {
  base::Failure failure;
  Image image{detail::build_image(graphs, failure)};
  if (failure) fail("{}", failure.message);
  return detail::with_stock_headers(image.bytes());
}

}  // namespace libsteel
