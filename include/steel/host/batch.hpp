#pragma once

#include <steel/host/argument.hpp>
#include <steel/host/handle.hpp>

#include <type_traits>

namespace libsteel::api {

class CallBatch;
class LoadedDesign;

namespace host {

/// An argument that outlives the expression that gave it.
struct Kept {
  Kept() = default;
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  virtual ~Kept() = default;

  virtual Argument argument() = 0;
};

/// Takes over a temporary, shares a tensor, and refers to anything else.
template <class Given>
class KeptAs final : public Kept {
 public:
  explicit KeptAs(Given&& given) : object_(static_cast<Given&&>(given)) {}

  Argument argument() override { return adapter_.argument(); }

 private:
  using Object = std::remove_reference_t<Given>;

  std::conditional_t<shares_elements<std::remove_const_t<Object>>, Object, Given> object_;
  Adapter<Object> adapter_{object_};
};

/// An operator's call, which is more than a run of its design.
struct CompoundCall {
  CompoundCall() = default;
  CompoundCall(const CompoundCall&) = delete;
  CompoundCall& operator=(const CompoundCall&) = delete;
  virtual ~CompoundCall() = default;

  virtual void run() = 0;
};

template <class... Given>
inline constexpr bool any_read_at_once =
    std::disjunction_v<std::bool_constant<is_read_at_once<std::remove_cvref_t<Given>>>...>;

/// Calls that were started. The last copy waits for them, and prints a failure that no `wait` has thrown.
class [[nodiscard]] Pending {
 public:
  /// Whether `wait` would return at once.
  [[nodiscard]] bool ready() const;
  /// Returns when the outputs can be read. Throws the `Error` of a call that failed.
  void wait() const;

 private:
  friend CallBatch;
  explicit Pending(const Handle& state) : state_(state) {}

  Handle state_;
};

}  // namespace host

/// Calls on one device, which run in order, as often as they are asked to. Copies share the list.
class CallBatch {
 public:
  CallBatch();

  /// Throws `Error`, and adds nothing, if the arguments do not fit. Numbers and expressions take their values now;
  /// the elements of anything else are read on each run, so they must stay where they are.
  template <host::CallArgument... Arguments>
  CallBatch& add(const LoadedDesign& design, Arguments&&... arguments) {
    begin_call(design, host::any_read_at_once<Arguments...>);
    (keep(new host::KeptAs<Arguments>(static_cast<Arguments&&>(arguments))), ...);
    end_call();
    return *this;
  }

  /// The same for an operator, which checks its arguments only when its turn comes. A cache must stay where it is.
  template <class Operator, class... Arguments>
    requires requires(const Operator& op) { op.loaded(); }
  CallBatch& add(const Operator& op, Arguments&&... arguments) {
    begin_call(op.loaded(), host::any_read_at_once<Arguments...>, true);
    const auto take = [&]<host::CallArgument Given>(Given&& given) {
      return keep(new host::KeptAs<Given>(static_cast<Given&&>(given)));
    };
    end_call(op.deferred(take, static_cast<Arguments&&>(arguments)...));
    return *this;
  }

  /// Returns when the last call is complete. A call that fails ends the batch.
  void operator()() const;
  /// Returns at once. Until the calls are complete, the host must not write their inputs or use their outputs.
  host::Pending start() const;

 private:
  /// `reads_now`: an argument is about to be evaluated.
  void begin_call(const LoadedDesign& design, bool reads_now, bool is_compound = false);
  // These take over what they are given.
  host::Argument keep(host::Kept* argument);
  void end_call(host::CompoundCall* compound = nullptr);

  host::Handle state_;
};

}  // namespace libsteel::api
