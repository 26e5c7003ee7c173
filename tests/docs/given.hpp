#pragma once

#include <steel/eigen.hpp>
#include <steel/ops.hpp>

#include <adf.h>

#include <cstdio>
#include <fstream>
#include <iostream>

/// What a fragment in the docs may use without declaring it. Nothing defines these, as no fragment is run.
namespace given {

using namespace steel;
using steel::bfloat16;  // and not that of <adf.h>

using Tile = Array<std::int32_t, 256>;
using Matrix = Eigen::MatrixX<Eigen::bfloat16>;

extern Program& p;
extern Device device;
extern Image image;
extern LoadedDesign run, project, activate;
extern Matrix a, b, c, h, x, y, z, weights, pixels, filters, out;
extern const ops::Q4Block* blocks;
extern std::size_t count;
extern int columns;
extern adf::graph graph;
extern adf::kernel adder;

constexpr void design(Program& program) { transform<kernels::copy<std::int32_t, Tile::size>, Tile>(program); }

}  // namespace given

inline bool passes(const char* place, int (*program)()) {
  const int status = program();
  std::printf("%s: %s\n", place, status == 0 ? "ok" : "FAILED");
  return status == 0;
}
