// What a graph's constructor records. The classes of <adf.h> are handles on these.
#pragma once

#include <source_location>
#include <string>
#include <vector>

#include "port_type.hpp"

namespace adf {
class graph;
}

namespace steel_adf {

using Location = std::source_location;

class Run;
struct KernelRecord;
struct IoRecord;
struct LinkRecord;

/// A port of a kernel, of a PLIO or GMIO, or (with neither) of a graph.
struct PortRecord {
  PortType type;
  KernelRecord* kernel = nullptr;
  IoRecord* io = nullptr;
  int number = 0;  ///< among its kernel's ports of that direction
  std::vector<uint32_t> dimensions = {};
  uint32_t samples_per_iteration = 0;
  std::vector<LinkRecord*> from = {}, to = {};
};

/// The bytes of a window, as `connect` gives them.
struct WindowSize {
  unsigned block = 0, margin = 0;
};

struct LinkRecord {
  PortRecord *from, *to;
  WindowSize from_window, to_window;
  Location where;
  unsigned fifo_depth = 0;
};

/// A number, or an array of them, for the constructor of a kernel's class.
struct ConstructorArgument {
  const char* type;  ///< of one number, as `typeid` spells it
  size_t number_bytes;
  bool is_array;
  std::string bytes;
};

struct KernelRecord {
  void (*function)();  ///< null if the kernel is an object
  const char* type;    ///< of the function or the object, as `typeid` spells it
  Location where;
  std::vector<PortRecord*> ports = {};  ///< in the order of the parameters
  std::string source = {}, initialization = {};
  std::vector<std::string> headers = {};
  double ratio = 1;
  unsigned repetitions = 0, stack_bytes = 0, heap_bytes = 0;
  int column = -1, row = -1;
  std::vector<KernelRecord*> together = {}, apart = {};
  std::string method = {};  ///< of an object
  std::vector<ConstructorArgument> arguments = {};
};

struct IoRecord {
  std::string name, file;
  unsigned bits;  ///< 0 for a GMIO
  bool hexadecimal = false;
  PortRecord* port = nullptr;
  Run* run = nullptr;  ///< of its graph, between `init` and `end`
};

/// Every graph and handle has one. The records are freed with the last.
struct Lease {
  Lease();
  Lease(const Lease& /*other*/) : Lease() {}
  Lease& operator=(const Lease&) = default;
  ~Lease();
};

KernelRecord* new_kernel(void (*function)(), const char* type, std::initializer_list<PortType> ports, Location where);
/// `register_class` must call `register_method` once.
KernelRecord* new_object(const char* type, void (*register_class)(), std::vector<ConstructorArgument> arguments,
                         Location where);
void register_method(const char* name, std::initializer_list<PortType> ports);
IoRecord* new_io(Direction direction, const IoRecord& described, bool binary);
PortRecord* new_port();
LinkRecord* new_link(const LinkRecord& link);

/// Each throws `steel::Error` for a kernel that was never created, or a port that it lacks.
KernelRecord& created(KernelRecord* kernel);
PortRecord* port_of(KernelRecord* kernel, Direction direction, long long number);
PortRecord* port_of(IoRecord* io, long long number);
unsigned count_ports(const KernelRecord* kernel, Direction direction);

}  // namespace steel_adf
