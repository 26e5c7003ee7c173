#pragma once

#include "adf/network.hpp"

#include <steel/image/image.hpp>

namespace steel_adf {

/// One worker for each core. A call of the design, on two tensors of `uint32`, is one round.
steel::Image compile_network(const Network& network, steel::Target target);

}  // namespace steel_adf
