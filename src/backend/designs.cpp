#include "backend/designs.hpp"

#include <steel/compile.hpp>

#include <string>

namespace steel {

Image backend::compile_graphs(base::Vec<ir::Graph> graphs) {
  base::Failure failure;
  Image image{detail::build_image(graphs, failure)};
  if (failure) throw Error(std::string{failure.message.view()});
  return image;
}

}  // namespace steel
