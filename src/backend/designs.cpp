#include "backend/designs.hpp"

#include <steel/compile.hpp>

#include <string>

namespace steel {

Image detail::build_image_or_throw(base::Vec<ir::Graph> graphs) {
  base::Failure failure;
  Image image{build_image(graphs, failure)};
  if (failure) throw Error(std::string{failure.message.view()});
  return image;
}

}  // namespace steel
