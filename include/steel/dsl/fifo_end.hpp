#pragma once

#include <steel/base/throw.hpp>
#include <steel/dsl/object.hpp>
#include <steel/dsl/transfer.hpp>

#include <array>

namespace libsteel::detail {

[[noreturn]] inline void the_design_acquires_more_objects_than_any_fifo_holds(int count) {
  base::throw_error("the design acquires ", count, " objects at once; no fifo holds more than 63");
}

/// The default argument of `acquire` and `get`. As a temporary it lasts until the end of the caller's statement, and so
/// tells the builder which waits share one; see `ir::WaitOrder`.
class Statement {
 public:
  constexpr Statement(Location at) : location(at) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  constexpr ~Statement() {
    if (builder_ != nullptr) builder_->end_statement(wait_, location);
  }

  constexpr void holds(ir::Builder& builder, ir::Ref wait) {
    if (wait.id < 0 || builder.replays()) return;
    builder_ = &builder;
    wait_ = wait.id;
  }

  Location location;

 private:
  ir::Builder* builder_ = nullptr;
  int wait_ = 0;
};

/// One end of a fifo.
class EndHandle : public Handle<ir::End> {
 public:
  using Handle::Handle;

  friend constexpr void bind_to_worker(const EndHandle& end) { builder_of(end).bind(id_of(end)); }
};

/// What producers and consumers have in common.
template <class Self, StaticArray A>
class FifoEnd  // NOLINT(bugprone-crtp-constructor-accessibility): `Self` inherits the constructors
    : public EndHandle,
      public HostSide<Self, A> {
 public:
  using EndHandle::EndHandle;

  /// Waits until one object is held, and returns the oldest.
  constexpr Object<A> acquire(Statement&& at = Location::current()) const {
    ir::Ref held;
    hold(1, &held, at);
    return Object<A>{held};
  }

  /// Waits until `Count` objects are held, those already held included, and returns them, the oldest first.
  template <int Count>
    requires(Count > 0)
  constexpr std::array<Object<A>, Count> acquire(Statement&& at = Location::current()) const {
    ir::Ref held[Count];
    hold(Count, held, at);
    std::array<Object<A>, Count> objects;
    for (int i = 0; i < Count; ++i) objects[i] = Object<A>{held[i]};
    return objects;
  }
  constexpr base::Vec<Object<A>> acquire(int count, Statement&& at = Location::current()) const {
    if (count > ir::max_listed) the_design_acquires_more_objects_than_any_fifo_holds(count);
    base::Vec<ir::Ref> held(count > 0 ? count : 1);
    hold(count, held.data(), at);
    base::Vec<Object<A>> objects;
    for (const ir::Ref& object : held) objects.push(Object<A>{object});
    return objects;
  }

  /// Hands over the `count` oldest objects.
  constexpr void release(int count = 1, Location location = Location::current()) const {
    builder_of(*this).release(id_of(*this), count, location);
  }

  /// Pins the shim tile that fills or drains this end, or the tile that splits, joins or forwards it.
  constexpr Self at(Coord tile) const {
    builder_of(*this).pin(id_of(*this), tile);
    return static_cast<const Self&>(*this);
  }

 private:
  constexpr void hold(int count, ir::Ref* objects, Statement& at) const {
    ir::Builder& builder = builder_of(*this);
    at.holds(builder, builder.acquire(id_of(*this), count, objects, at.location));
  }
};

}  // namespace libsteel::detail

namespace libsteel::api {

template <class T>
concept WordType = ScalarType<T> && sizeof(T) == 4;

/// A fifo's producer that is a core's own stream port: no objects and no DMA, one word at a time.
template <WordType T>
class StreamOut : public detail::EndHandle {
 public:
  using EndHandle::EndHandle;

  constexpr void put(const Operand auto& word, detail::Location location = detail::Location::current()) const {
    ir::Builder& builder = builder_of(*this);
    builder.send(id_of(*this), scalar_of<T>, detail::convert<T>(builder, word), location);
  }
};

/// A fifo's consumer that is a core's own stream port.
template <WordType T>
class StreamIn : public detail::EndHandle {
 public:
  using EndHandle::EndHandle;

  constexpr Value<T> get(detail::Statement&& at = detail::Location::current()) const {
    ir::Builder& builder = builder_of(*this);
    const ir::Ref word = builder.receive(id_of(*this), scalar_of<T>, at.location);
    at.holds(builder, word);
    return Value<T>{word};
  }
};

}  // namespace libsteel::api
