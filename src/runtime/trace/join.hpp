#pragma once

#include <steel/host/timeline.hpp>

namespace steel::host {

/// Extends `whole` by the design's next run.
void append(Timeline& whole, const Timeline& next);

}  // namespace steel::host
