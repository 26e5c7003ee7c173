#pragma once

#include <steel/host/argument.hpp>
#include <steel/host/batch.hpp>
#include <steel/host/handle.hpp>
#include <steel/target/target.hpp>

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace libsteel::api {

class Device;
struct Timeline;
namespace host {
class Variant;
struct Rest;
}  // namespace host

/// A design on a device, which it keeps alive. Copies share one configured array, on which calls from several threads
/// take turns.
class LoadedDesign {
 public:
  /// Runs the sequence, and returns when every drain is complete. Throws `Error` before anything moves if the
  /// arguments do not fit it.
  template <host::CallArgument... Arguments>
  void operator()(Arguments&&... arguments) const {
    if constexpr (host::any_read_at_once<Arguments...>) wait_for_device();
    call({host::Adapter<std::remove_reference_t<Arguments>>{arguments}.argument()...});
  }

  /// Checks the arguments and returns at once; see `CallBatch`.
  template <host::CallArgument... Arguments>
  host::Pending start(Arguments&&... arguments) const {
    return CallBatch().add(*this, static_cast<Arguments&&>(arguments)...).start();
  }

  /// Whether a call would take these arguments.
  template <host::CallArgument... Arguments>
  [[nodiscard]] bool accepts(Arguments&&... arguments) const {
    return takes({host::Adapter<std::remove_reference_t<Arguments>>{arguments}.argument()...});
  }
  /// Whether a call would take tensors of these shapes. An integer argument stands as itself.
  [[nodiscard]] bool accepts(std::initializer_list<host::Shape> shapes) const;

  /// The sequence of that name, on the same configured array.
  [[nodiscard]] LoadedDesign operator[](std::string_view name) const;

  /// As a call, with arguments whose number is known only at run time.
  void call_with(std::span<const host::Argument> arguments) const;

  /// That of the image's design that was loaded.
  [[nodiscard]] Target target() const;

  /// The size of an object of the fifo of that name, which the host fills or drains.
  [[nodiscard]] std::int64_t object_bytes(std::string_view fifo) const;

  /// What the Runtime's body last gave to `Sequence::metadata` under that key, or else `otherwise`.
  [[nodiscard]] std::int64_t metadata(std::string_view key, std::int64_t otherwise = 0) const;

  /// What the checker could not prove, of the design and of the shapes that it has been given so far: a phrase for each
  /// claim, such as "that no call hangs: ...". Only waiting is ever left unproved.
  [[nodiscard]] base::Vec<std::string> unproved() const;

  /// Of the last call, or of a batch's last calls in a row on this design, on a timed or a traced device. Needs
  /// <steel/host/timeline.hpp>.
  [[nodiscard]] Timeline timeline() const;

 private:
  friend CallBatch;
  friend Device;
  friend host::Rest;
  friend host::Variant;
  LoadedDesign(const host::Handle& state, int sequence) : state_(state), sequence_(sequence) {}

  void call(std::initializer_list<host::Argument> arguments) const { call_with(arguments); }
  void wait_for_device() const;
  [[nodiscard]] int sequence() const;
  [[nodiscard]] bool takes(std::initializer_list<host::Argument> arguments) const;

  host::Handle state_;
  int sequence_;  ///< -1 until one of several is named
};

}  // namespace libsteel::api
