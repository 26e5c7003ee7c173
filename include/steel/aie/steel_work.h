// What a core's code has asked of its core. Kernels count it, and the cycle model prices it.
#pragma once

#include <stdint.h>

/// The first five are in bytes of vector, and products are in multiply-adds.
struct SteelWork {
  uint64_t load, store, arithmetic, shuffle, conversion;
  uint64_t lane_products, matrix_products;
  uint64_t wide_lane_products;     ///< those of the lane products that have two factors of 32 bits
  uint64_t float_matrix_products;  ///< those of the matrix products that have float factors
  uint64_t matrix_operand_bits;    ///< over the other matrix products, the sum of A's width times B's width
  uint64_t scalar_accesses, calls;
};
