// The boundary between a core's code, compiled for the host, and the simulator that runs it.
// Each core runs its own copy of its shared object, so every global in it (a kernel's statics, the rounding and
// saturation modes, `steel_services`) belongs to that core alone.
#pragma once

#include <stdint.h>

#include "steel_timing.h"

/// Addresses and lock ids are the core's own (windows at 0x40000, ids 0 to 63). Calls block by switching fibers.
struct SteelCoreServices {
  void* core;
  /// Where a data address lies in the host's memory. Aligned as on the device, and fixed for the core's life.
  void* (*memory)(void* core, uint32_t address);
  /// The hardware's operand: -n waits for at least n and subtracts it.
  void (*acquire)(void* core, uint32_t lock, int32_t value);
  void (*release)(void* core, uint32_t lock, int32_t value);
  void (*put_stream)(void* core, uint32_t word, bool last);
  uint32_t (*get_stream)(void* core, bool* last);
  /// 64 bytes each.
  void (*put_cascade)(void* core, const void* bits);
  void (*get_cascade)(void* core, void* bits);
  void (*event)(void* core, uint32_t number);
  /// Stops the run with a message that names the worker. Does not return.
  void (*fault)(void* core, const char* message);
  /// Where a program that counts its work says where it does so. Null unless the simulator is timed.
  const SteelWork** work = nullptr;
};

/// Null outside the simulator, as when a kernel file is built into an ordinary program.
inline const SteelCoreServices* steel_services = nullptr;

/// The one symbol that a core's shared object exports. `table` is the address of the core's table. Never returns.
extern "C" void steel_core_entry(const SteelCoreServices* services, uint32_t table);
