// Kernels name this header for the types of their ports.
#pragma once

#include "../../adf.h"
