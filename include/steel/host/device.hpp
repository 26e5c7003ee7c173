#pragma once

#include <steel/base/error.hpp>
#include <steel/host/loaded_design.hpp>
#include <steel/host/tensor.hpp>
#include <steel/host/usage.hpp>
#include <steel/image/image.hpp>
#include <steel/target/machine.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace libsteel::api {

struct SimulatorOptions {
  int threads = 0;  ///< 0: as many as help
  /// Stops a kernel that reads or writes outside the objects that it holds. Also reruns each call four times, in
  /// shuffled orders and on fresh and used arrays, and throws `Error` unless all agree.
  bool checking = false;
  unsigned seed = 0;  ///< of the first call's reruns; each later call takes the next
  /// In seconds: for a kernel, and for a busy array that moves nothing to or from the host.
  double time_limit = 10;
  /// Stops such a kernel too, but with no reruns, and far more quickly.
  bool guards = false;
};

struct TraceOptions {
  std::int64_t bytes = 1 << 22;  ///< for the packets of all cores
  double clock_ghz = 0;          ///< turns cycles into time; 0 means that of `typical_machine`
};

/// An NPU, or the simulator. Copies share the device, and any thread may use it.
class Device {
 public:
  /// The NPU if one can be used. Else the simulator, of whichever generation an image is for, with one notice on
  /// stderr for each process. `STEEL_DEVICE` overrides the choice.
  static Device open();
  /// Throws `Error`, saying what is missing, unless an NPU can be used.
  static Device npu();
  static Device simulator(Target target = npu2, const SimulatorOptions& options = {});
  /// The simulator, which then also predicts each call's `timeline()`.
  static Device timed(Target target, const Machine& machine);
  static Device timed(Target target = npu2) { return timed(target, typical_machine(target.generation)); }
  /// This device, with its cores' trace units switched on, which record each call's `timeline()`. Each call starts from
  /// a fresh configuration. The simulator checks the trace's routes, and records nothing.
  [[nodiscard]] Device traced(const TraceOptions& options = {}) const;

  [[nodiscard]] std::string_view name() const;
  /// The target to compile for.
  [[nodiscard]] Target target() const;
  [[nodiscard]] bool is_simulator() const;

  /// Builds the cores of the image's design for this device, unless they are cached or it is a `Package`, and
  /// configures an array.
  [[nodiscard]] LoadedDesign load(const CompiledImage auto& image) const { return load_bytes(image.bytes()); }
  /// How many designs this device has loaded. On an NPU, each switch between two of them takes milliseconds.
  [[nodiscard]] std::int64_t loads() const;
  /// The totals so far. It does not wait for calls that were started.
  [[nodiscard]] Usage usage() const;

  /// Returns when every call that was started on it is complete. A failure is left to that call's own `wait`.
  void wait() const;

  /// A new tensor, all zeros.
  template <ElementType T>
    requires(!std::is_const_v<T>)
  [[nodiscard]] Tensor<T> tensor(const host::Shape& shape) const {
    static_assert(alignof(T) <= 64, "a tensor's elements are aligned to 64 bytes at most");
    return Tensor<T>{allocate(shape, sizeof(T))};
  }

  /// A row-major copy that nothing can write, so that no call has to copy it or flush it from the caches.
  template <ElementType T, host::CallArgument Values>
  [[nodiscard]] Tensor<const T> constant(const Values& values) const {
    static_assert(alignof(T) <= 64, "a tensor's elements are aligned to 64 bytes at most");
    wait();
    return Tensor<const T>{freeze(host::Adapter<const Values>{values}.argument(), element_of<T>)};
  }

  /// Makes a constant of a tensor, without a copy. Nothing may write its elements from now on.
  template <ElementType T>
  [[nodiscard]] Tensor<const T> freeze(Tensor<T>&& tensor) const {
    freeze(tensor.storage_);
    return Tensor<const T>{tensor.storage_};
  }

  /// A new tensor, all zeros, for large state that mostly the device uses. Calls do not flush it from the caches, which
  /// takes time in proportion to a tensor's size. The caller must `synchronize` the parts that the host uses.
  template <ElementType T>
  [[nodiscard]] Tensor<T> resident(const host::Shape& shape) const {
    Tensor<T> made = tensor<T>(shape);
    freeze(made.storage_);
    return made;
  }

  /// Call it on a part of a resident tensor after the host has written that, and before it reads what a call wrote.
  void synchronize(std::span<const std::byte> part) const;

  /// `host::copy`, counted in `usage()`: for an operator that pads or repacks its arguments.
  void copy(const host::Argument& from, const host::Argument& to) const;

  /// Lets the device use a container's memory where it lies, if its driver allows that; else calls copy it. The
  /// memory must outlive the view and all views taken from it.
  template <class Container>
    requires host::FlatContainer<std::remove_reference_t<Container>> &&
             requires { std::span(std::declval<Container>()); }
  [[nodiscard]] auto borrow(Container&& container) const {
    const std::span elements(container);
    return host::View<typename decltype(elements)::element_type>{pin(std::as_bytes(elements)),
                                                                 host::row_major(elements.data(), elements.size())};
  }

  /// Whether a call would use this argument where it lies, with no copy: as an output, unless it is const.
  template <host::CallArgument Given>
  [[nodiscard]] bool reaches(Given&& argument) const {
    return uses_in_place(host::Adapter<std::remove_reference_t<Given>>{argument}.argument());
  }

  /// Whether both are copies of one device.
  friend bool operator==(const Device&, const Device&) = default;

 private:
  explicit Device(const host::Handle& engine) : engine_(engine) {}

  [[nodiscard]] LoadedDesign load_bytes(Bytes image) const;
  [[nodiscard]] host::Storage allocate(const host::Shape& shape, int element_bytes) const;
  [[nodiscard]] host::Storage freeze(const host::Argument& values, ir::Element element) const;
  static void freeze(const host::Storage& storage);
  [[nodiscard]] host::Handle pin(std::span<const std::byte> memory) const;
  [[nodiscard]] bool uses_in_place(const host::Argument& argument) const;

  host::Handle engine_;
};

}  // namespace libsteel::api
