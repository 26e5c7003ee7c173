#pragma once

#include <cstddef>
#include <string>

/// A stand-in for the amdxdna kernel driver and the NPU under it, inside the process. A program that links or preloads
/// it runs through the real XRT and its real plug-in, and its commands end in the simulator.
///
/// It reads two settings. STEEL_TEST_NPU is the device's name. STEEL_TEST_KEEP is a folder, which gets every image,
/// xclbin and instruction stream that is loaded.
namespace libsteel::stand_in {

/// What sysfs shows. Change it only while no device is open.
struct Machine {
  std::string name = "NPU Strix";  ///< empty: there is no NPU
  bool driver = true;
  bool node = true;  ///< whether /dev/accel can be opened

  [[nodiscard]] bool is_npu1() const { return name == "RyzenAI-npu1" || name == "NPU Phoenix"; }
};

void install(const Machine& machine);

/// Set and read these only while no call runs.
struct Controls {
  int foreign_contexts = 0;  ///< held by other programs
  bool refuses_user_memory = false;
  bool refuses_memory = false;
  int commands_before_failure = -1;
  unsigned failure = 0;    ///< the state of the command that fails
  int submit_error = 0;    ///< the errno of the next submission
  int wait_error = 0;      ///< the errno of the next wait
  int dropped_syncs = -1;  ///< a direction in which syncs do nothing
  bool signals = false;    ///< SIGALRM interrupts every wait that does not block it
  bool suspends = false;   ///< between any two commands, so that the array is configured afresh

  int contexts = 0, contexts_made = 0, objects_made = 0, submissions = 0, commands = 0;
  std::size_t bytes_synced = 0;
};

Controls& controls();

}  // namespace libsteel::stand_in
