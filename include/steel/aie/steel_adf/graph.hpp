// Graphs, kernels, ports and connections.
#pragma once

// Graphs count on AMD's header to bring these in.
#include <iostream>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "objects.hpp"
#include "parameters.hpp"
#include "records.hpp"
#include "unsupported.hpp"

// The folder with the build's compile_commands.json, for a program that does not lie in it.
#ifndef STEEL_ADF_BUILD_DIR
#define STEEL_ADF_BUILD_DIR ""
#endif

namespace libsteel::api {
class Device;
struct Machine;
struct Timeline;
}  // namespace libsteel::api
namespace steel = libsteel::api;

namespace steel_adf {

/// Graphs that are initialized from now on run on this device, and not on that of `Device::open()`.
void use(const steel::Device& device);

struct Recording;

/// Predicts the time of all that a graph has done since its `init`, by making the same calls of its design on the
/// timed simulator. Call it before or after `end`. Needs <steel/host/timeline.hpp>.
steel::Timeline timeline(const adf::graph& graph);
steel::Timeline timeline(const adf::graph& graph, const steel::Machine& machine);

}  // namespace steel_adf

namespace adf {

using std::endl;

enum return_code : uint8_t { ok = 0, user_error, aie_driver_error, xrt_error, internal_error, unsupported, no_data };

using input = direction::in;
using output = direction::out;
using inout = direction::inout;

/// Copies are the same port.
struct port_base {
  steel_adf::PortRecord* record;
  steel_adf::Lease lease = {};
};

template <class Direction>
struct port : port_base {
  port() : port_base{steel_adf::new_port()} {}
  explicit port(steel_adf::PortRecord* known) : port_base{known} {}
};
using input_port = port<input>;
using output_port = port<output>;
using inout_port = port<inout>;

template <class Direction>
port<Direction> async(const port<Direction>& which) {
  which.record->type.async = true;
  return which;
}
template <class Direction>
port<Direction> sync(const port<Direction>& which) {
  which.record->type.async = false;
  return which;
}

class kernel {
  template <class Way, steel_adf::Direction Direction>
  struct Ports {
    steel_adf::KernelRecord* record = nullptr;

    port<Way> operator[](long long number) const { return port<Way>(steel_adf::port_of(record, Direction, number)); }
    [[nodiscard]] size_t size() const { return steel_adf::count_ports(record, Direction); }
  };

  static kernel of(steel_adf::KernelRecord* record) {
    kernel made;
    made.in.record = made.out.record = made.inout.record = record;
    return made;
  }

 public:
  template <class... Parameters>
  static kernel create(void (*function)(Parameters...), steel_adf::Location where = steel_adf::Location::current()) {
    return of(steel_adf::new_kernel(reinterpret_cast<void (*)()>(function), typeid(function).name(),
                                    {steel_adf::ArgumentFor<Parameters>::type...}, where));
  }
  /// The object is constructed on its core. A `std::vector` becomes an array there, which the object may keep.
  template <class Class>
  static kernel create_object(steel_adf::Location where = steel_adf::Location::current()) {
    return of(steel_adf::new_object(typeid(Class).name(), Class::registerKernelClass, {}, where));
  }
  template <class Class>
  static kernel create_object(const steel_adf::LocatedArgument& first, const auto&... more) {
    return of(steel_adf::new_object(typeid(Class).name(), Class::registerKernelClass,
                                    {first.argument, steel_adf::constructor_argument(more)...}, first.where));
  }

  [[nodiscard]] steel_adf::KernelRecord& record() const { return steel_adf::created(in.record); }

  Ports<input, steel_adf::Direction::in> in;
  Ports<output, steel_adf::Direction::out> out;
  Ports<adf::inout, steel_adf::Direction::inout> inout;
  steel_adf::Lease lease;
};

// The kinds of connection. The ports' own types decide, so only a window's size is used.
struct stream : steel_adf::WindowSize {};
struct cascade : steel_adf::WindowSize {};
struct parameter : steel_adf::WindowSize {
  template <class T>
  static parameter array(const T& /*table*/) {
    static_assert(supported<T>, "steel does not support parameter::array; define the table in the kernel's source");
    return {};
  }
};
template <unsigned Bytes, unsigned Margin = 0>
struct window : steel_adf::WindowSize {
  constexpr window() : steel_adf::WindowSize{Bytes, Margin} {}
};

template <class From = stream, class To = From>
struct connect {
  connect(const port_base& from, const port_base& to, steel_adf::Location where = steel_adf::Location::current())
      : record(steel_adf::new_link({from.record, to.record, From{}, To{}, where})) {}

  steel_adf::LinkRecord* record;
  steel_adf::Lease lease;
};

/// Every failure is a `steel::Error`. If nothing catches it, the program prints it and exits with status 1.
class graph {
 public:
  explicit graph(steel_adf::Location constructor = steel_adf::Location::current());
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  virtual ~graph();

  /// Compiles and loads the graph, and reads its input files.
  return_code init(steel_adf::Location where = steel_adf::Location::current()) {
    return init_for(__AIE_ARCH__, STEEL_ADF_BUILD_DIR, where);
  }
  /// The work is done when something waits for it. Without a count, it never finishes.
  return_code run(int iterations = -1);
  /// Fails unless the iterations are finished. Cycles are not counted: with a limit, the graph is not waited for.
  return_code wait();
  return_code wait(unsigned cycles);
  return_code resume();
  /// Waits, then writes the output files.
  return_code end();
  return_code end(unsigned cycles);

  template <class T>
    requires steel_adf::Real<T> || steel_adf::Complex<T> || std::is_same_v<T, double>
  return_code update(const port<input>& which, T value) {
    if constexpr (steel_adf::Complex<T>) {
      return update(which, &value, 1);
    } else {
      return set_number(which, static_cast<long double>(+value));
    }
  }
  template <class T>
  return_code update(const port<input>& which, const T* values, size_t count) {
    return set(which, steel_adf::sample_of<T>(), values, count);
  }
  template <class T>
  return_code read(const port<inout>& which, T& value) {
    return read(which, &value, 1);
  }
  template <class T>
  return_code read(const port<inout>& which, T* values, size_t count) {
    return get(which, steel_adf::sample_of<T>(), values, count);
  }

 private:
  return_code init_for(int architecture, const char* build_folder, const steel_adf::Location& where);
  return_code set_number(const port_base& which, long double value);
  return_code set(const port_base& which, steel_adf::Sample sample, const void* values, size_t count);
  return_code get(const port_base& which, steel_adf::Sample sample, void* values, size_t count);
  steel_adf::Run& running(const char* call) const;

  [[nodiscard]] const steel_adf::Recording& recording() const;

  friend steel::Timeline steel_adf::timeline(const graph& graph);
  friend steel::Timeline steel_adf::timeline(const graph& graph, const steel::Machine& machine);

  steel_adf::Lease lease_;
  steel_adf::Run* run_ = nullptr;
  std::shared_ptr<const steel_adf::Recording> ended_;
};

}  // namespace adf
