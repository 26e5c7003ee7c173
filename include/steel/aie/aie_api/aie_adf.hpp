// Kernels name this header for the vector forms of their ports.
#pragma once

#include "../adf.h"
