// All that a program needs to run packages: no DSL, no compiler and no special flags.
#pragma once

#include <steel/host/device.hpp>
#include <steel/host/files.hpp>
