#pragma once

#include <steel/target/target.hpp>

namespace libsteel::api {

/// What a prediction of time must be told, since it differs between computers with the same NPU.
struct Machine {
  double clock_ghz = 0;
  double dram_gb_per_s = 0;
  bool dram_each_way = true;   ///< reads and writes each have that bandwidth; else they share it
  bool tuned_kernels = false;  ///< scheduled as well as AMD's proprietary compiler does; else as Peano does
  double dispatch_us = 126;    ///< what the driver and the firmware add to every call
  double chained_us = 35;      ///< the same for a call that follows another in a chain, which only npu2 has
  double switch_us = 2500;     ///< for a change of configuration between two calls
};

/// A Ryzen 9 7940HS, or a Ryzen AI 7 350, each in its fastest mode.
constexpr Machine typical_machine(Generation generation) {
  return generation == Generation::npu1 ? Machine{1.0, 15} : Machine{1.8, 50};
}

}  // namespace libsteel::api
