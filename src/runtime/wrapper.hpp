#pragma once

#include "runtime/engine.hpp"

namespace libsteel::api::host {

/// An engine that is another one, but for how it configures a design.
class Wrapper : public Engine {
 public:
  explicit Wrapper(const Handle& inner) : inner_(inner) {}

  [[nodiscard]] std::string_view name() const override { return inner().name(); }
  [[nodiscard]] bool is_simulator() const override { return inner().is_simulator(); }
  [[nodiscard]] std::span<const Target> targets() const override { return inner().targets(); }

  std::unique_ptr<Allocation> allocate(std::size_t bytes) override { return inner().allocate(bytes); }
  std::unique_ptr<Allocation> pin(Memory memory) override { return inner().pin(memory); }
  [[nodiscard]] bool reaches(Memory memory, bool written) const override { return inner().reaches(memory, written); }

 protected:
  [[nodiscard]] Engine& inner() const { return inner_.as<Engine>(); }

 private:
  Handle inner_;
};

}  // namespace libsteel::api::host
