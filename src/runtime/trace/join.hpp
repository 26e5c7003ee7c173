#pragma once

#include <steel/host/timeline.hpp>

namespace libsteel::api::host {

/// Extends `whole` by the design's next run.
void append(Timeline& whole, const Timeline& next);

}  // namespace libsteel::api::host
