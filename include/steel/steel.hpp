#pragma once

/// The DSL, its compiler and the devices. Eigen interop is in <steel/eigen.hpp>, fmt formatters in <steel/format.hpp>.

#include <steel/base/refuse.hpp>  // first, so that an error has the shortest list of includes before it
#include <steel/compile.hpp>
#include <steel/dsl/bfp16.hpp>
#include <steel/dsl/flow.hpp>
#include <steel/dsl/runtime.hpp>
#include <steel/dsl/tilers.hpp>
#include <steel/dsl/worker.hpp>
#include <steel/host/device.hpp>
#include <steel/host/files.hpp>
