#pragma once

#include <cstdio>

/// Prints how an example went, and gives its exit status.
inline int verdict(const char* example, bool right) {
  std::printf("%s: %s\n", example, right ? "matches Eigen" : "DIFFERS from Eigen");
  return right ? 0 : 1;
}
