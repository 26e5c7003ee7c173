#pragma once

#include <steel/compiler/verify/model_run.hpp>
#include <steel/target/cost.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Estimates, from the checker's run of a call of several phases, how far each port really is at the end of a phase,
/// and how long the phase takes. Only the call's speed rests on these.
class Forecast {
 public:
  constexpr explicit Forecast(const CheckedCall& checked)
      : checked_(checked), ports_(checked.layout.totals.size()), buffered_(buffered_words(checked.checker)) {
    const Generation generation = checked.checker.model.design->target.generation;
    const double stream_words = cost::stream_bytes_per_cycle(generation) / hw::word_bytes;
    dram_words_ = cost::dram_bytes_per_cycle(typical_machine(generation)) / hw::word_bytes;
    for (const ir::HostPort& port : checked.checker.model.design->host_ports)
      if (port.direction == hw::Direction::mm2s) all_waits_ += cost::wait_instruction;
    for (int phase = 0; phase < checked.call.phases.size(); ++phase) {
      std::int64_t most = 0, all = 0;
      for (PortId port = 0; port < ports_; ++port) {
        const Progress now = checked.progress_at(phase, port);
        const std::int64_t before = consumed(phase - 1, port);
        consumed_.push(base::larger(before, now.moved - (now.blocked ? buffered_[port] : 0)));
        most = base::larger(most, consumed_.back() - before);
        all += consumed_.back() - before;
      }
      cycles_.push(cost::larger(static_cast<double>(most) / stream_words, static_cast<double>(all) / dram_words_));
    }
  }

  /// The words that the port could have moved by the end of the phase.
  [[nodiscard]] constexpr std::int64_t reach(int phase, PortId port) const {
    return checked_.progress_at(phase, port).moved;
  }
  /// Those that it should really have moved. The model fills every buffer on the way, which DRAM has no time for.
  [[nodiscard]] constexpr std::int64_t consumed(int phase, PortId port) const {
    return phase < 0 ? 0 : consumed_[phase * ports_ + port];
  }
  /// Those that have moved as soon as the phase begins: what lands in empty buffers in less time than a wait takes.
  [[nodiscard]] constexpr std::int64_t at_once(int phase, PortId port) const {
    const std::int64_t quick = base::smaller(buffered_[port], static_cast<std::int64_t>(cost::wait_instruction));
    return base::smaller(consumed(phase, port), consumed(phase - 1, port) + quick);
  }
  /// Those that move early enough to leave the time for a wait on each port.
  [[nodiscard]] constexpr std::int64_t early(int phase, PortId port) const {
    const std::int64_t before = consumed(phase - 1, port);
    const double share = 1 - all_waits_ / cost::larger(cycles_[phase], all_waits_);
    const auto words = static_cast<std::int64_t>(share * static_cast<double>(consumed(phase, port) - before));
    return base::larger(at_once(phase, port), before + words);
  }
  /// Those whose tasks must have room when the phase begins. A long phase has the time to make room for all but its
  /// first.
  [[nodiscard]] constexpr std::int64_t urgent(int phase, PortId port) const {
    if (cycles_[phase] < all_waits_) return consumed(phase, port);
    return base::smaller(consumed(phase, port), consumed(phase - 1, port) + 1);
  }

  /// Whether DRAM takes longer for so many words than the firmware does for a wait.
  [[nodiscard]] constexpr bool is_worth_a_wait(std::int64_t words) const {
    return static_cast<double>(words) >= cost::wait_instruction * dram_words_;
  }

  /// The first later phase that is not much shorter, or that has the time for a wait on each port.
  [[nodiscard]] constexpr int next_long(int phase) const {
    const double enough = base::smaller(cycles_[phase] / 2, all_waits_);
    int next = phase + 1;
    while (next - phase < max_horizon && cycles_.has(next + 1) && cycles_[next] < enough) ++next;
    return next;
  }
  /// The time that the firmware has for waits that it could put off. A short phase leaves those to a far longer one.
  [[nodiscard]] constexpr double idle_cycles(int phase) const {
    return cycles_[phase] < base::smaller(cycles_[phase + 1] / 2, all_waits_) ? 0 : cycles_[phase];
  }

 private:
  static constexpr int max_horizon = 8;

  /// By port: what it can send while every core stands still.
  static constexpr Vec<std::int64_t> buffered_words(const Checker& checker) {
    constexpr std::int64_t plenty = std::int64_t{1} << 40;
    const Model& model = checker.model;
    const Vec<ir::HostPort>& ports = model.design->host_ports;
    ModelState state = checker.at_rest;
    // An actor takes no turn while it has words left to move.
    for (ActorId core = model.actor_of(0); core < model.actors.size(); ++core) state.counters[core] = 1;
    for (PortId port = 0; port < ports.size(); ++port)
      if (ports[port].direction == hw::Direction::mm2s && !model.is_opaque(port)) state.counters[port] = plenty;
    const Vec<std::int64_t> before = state.counters;
    state.run();
    Vec<std::int64_t> words;
    for (PortId port = 0; port < ports.size(); ++port) words.push(before[port] - state.counters[port]);
    return words;
  }

  const CheckedCall& checked_;
  int ports_;
  Vec<std::int64_t> buffered_;
  Vec<std::int64_t> consumed_;  ///< by phase, then by port
  Vec<double> cycles_;          ///< by phase: the time that its data takes
  double dram_words_ = 0;       ///< in a cycle
  double all_waits_ = 0;        ///< the cycles of one wait for each port that fills
};

}  // namespace libsteel::passes
