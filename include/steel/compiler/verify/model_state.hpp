#pragma once

#include <steel/base/numbers.hpp>
#include <steel/compiler/analysis/constant_tables.hpp>
#include <steel/compiler/verify/model.hpp>

#include <cstdint>

namespace libsteel::passes {

enum class Outcome : std::uint8_t {
  rests,    ///< nothing can move
  endless,  ///< something would go on for ever
  faults,   ///< `ModelState::culprit` did what it must not
  unknown,  ///< the budget is spent
};

/// Runs a model, in a time that does not grow with trip counts or tensor sizes.
///
/// When all cells are as they were some rounds ago, and each counter either is too or has only counted down, those
/// rounds will repeat until a counter is nearly spent, so it subtracts them all at once. The states right
/// after such skips are compared in the same way, which skips over the loops around them, and so on outwards.
class ModelState {
 public:
  /// `budget` bounds the turns that actors get, over the machine's life.
  constexpr ModelState(const Model& model, std::int64_t budget)
      : cells(model.start), counters(model.counters), model_(&model), loaded_(model.counters), budget_(budget) {}

  Vec<std::int64_t> cells;
  Vec<std::int64_t> counters;  ///< that of a host port is the words queued on it
  ActorId culprit = -1;

  [[nodiscard]] constexpr const Action& action_of(ActorId actor) const {
    return model_->actions[static_cast<int>(cells[model_->place_of(actor)])];
  }
  [[nodiscard]] constexpr bool ready(ActorId actor, int stream) const {
    return counters[actor] > 0 && action_of(actor).cell == stream;
  }

  /// Some rounds that have been run. They go the same way from any state that differs only in counters which they
  /// neither set nor spend.
  struct Period {
    Vec<std::int64_t> cells = {}, counters = {};  ///< before
    Vec<std::int64_t> drops = {};                 ///< by counter
    Vec<bool> set = {};                           ///< by counter
  };

  /// The checkpoint of Brent's cycle detection: it is taken anew at doubling intervals.
  struct Snapshot {
    Vec<std::int64_t> cells, counters;
    std::int64_t round = 0;
    std::int64_t age = 0, window = 0;
    std::int64_t first_window = 4;  ///< the last period, which the next is likely to equal
    int differed = 0;               ///< the cell to look at first
    Period period;                  ///< the last, which need not be run again to be skipped over
  };
  struct History {
    Snapshot levels[6];
  };

  constexpr Outcome run() {
    History history;
    return run(history);
  }

  /// With the periods that earlier runs on this model have found.
  constexpr Outcome run(History& history) {
    for (Snapshot& then : history.levels) then.window = 0;
    while (true) {
      budget_ -= model_->actors.size();
      if (budget_ < 0) return Outcome::unknown;
      ++round_;
      const bool acted = step_actors();
      if (culprit >= 0) return Outcome::faults;
      if (!step_streams() && !acted) return Outcome::rests;
      if (!fast_forward(history)) return Outcome::endless;
    }
  }

  /// Skips over what will repeat, going by the states in which it was given this history. False if that has no end.
  constexpr bool fast_forward(History& history) {
    for (Snapshot& then : history.levels) {
      const std::int64_t repeats = fast_forward(then, &then != history.levels);
      if (repeats == 0 || repeats == INT64_MAX) return repeats == 0;
    }
    return true;
  }

  /// A further counter, which skips take into account. Its owner may only count it down.
  constexpr int add_counter(std::int64_t value) {
    loaded_.push(0);
    return counters.push(value);
  }

  /// Makes a core stop for good before read number `read`, from 1, of one copy of a parameter. The last counter then
  /// counts down to that read.
  constexpr void stop_before(int copy, std::int64_t read) {
    watched_ = copy;
    add_counter(read);
  }

  [[nodiscard]] constexpr Period period_since(const ModelState& earlier) const {
    return period_since(earlier.cells, earlier.counters, earlier.round_);
  }

  /// How often in a row the counters allow the period, if the cells are those of its start; else 0.
  [[nodiscard]] constexpr std::int64_t max_repeats(const Period& period) const {
    if (cells != period.cells) return 0;
    std::int64_t times = INT64_MAX;
    for (int i = 0; i < counters.size(); ++i) {
      const std::int64_t now = counters[i], drop = period.drops[i];
      if (period.set[i] || period.counters[i] == drop) {
        if (now != period.counters[i]) return 0;
        if (drop != 0) times = base::smaller<std::int64_t>(times, 1);
      } else if (now <= drop) {
        return 0;
      } else if (drop > 0) {
        times = base::smaller(times, (now - 1) / drop);
      }
    }
    return times;
  }

  /// Changes the counters as the period would.
  constexpr void follow(const Period& period, std::int64_t times) {
    for (int i = 0; i < counters.size(); ++i) {
      counters[i] -= times * period.drops[i];
      if (period.set[i]) loaded_[i] = round_;
    }
  }

 private:
  /// Ends the run with a fault of this actor. Always false.
  constexpr bool blame(ActorId actor) {
    culprit = actor;
    return false;
  }

  /// Gives each actor a turn, which ends when it must wait or a loop of its program goes round.
  constexpr bool step_actors() {
    const Action* const actions = model_->actions.data();
    std::int64_t* const cell = cells.data();
    std::int64_t* const place = cell + model_->first_place;
    std::int64_t* const counter = counters.data();
    bool acted = false;
    for (int actor = model_->host_ports, count = model_->actors.size(); actor < count; ++actor) {
      for (bool goes_on = counter[actor] == 0; goes_on; acted = true) {
        const Action& action = actions[place[actor]];
        if (action.act == Act::take) {
          if (cell[action.cell] < action.amount) break;
          cell[action.cell] -= action.amount;
          ++place[actor];
        } else if (action.act == Act::move) {
          counter[actor] = action.amount;
          loaded_.data()[actor] = round_;
          goes_on = false;
        } else if (action.act == Act::acquire) {
          const std::int64_t missing = action.amount - cell[action.other];
          if (cell[action.cell] < missing) break;
          if (missing > 0) {
            cell[action.cell] -= missing;
            cell[action.other] += missing;
          }
          ++place[actor];
        } else if (action.act == Act::give || action.act == Act::release) {
          if (cell[action.cell] + action.amount > hw::max_lock_value) return blame(actor);
          if (action.act == Act::release) {
            if (cell[action.other] < action.amount) return blame(actor);
            cell[action.other] -= action.amount;
          }
          cell[action.cell] += action.amount;
          ++place[actor];
        } else if (action.act == Act::halt ||
                   (action.act == Act::parameter && action.other == watched_ && counters.back() == 1)) {
          break;
        } else {
          goes_on = steer(actor, action, cell, place[actor]);
        }
      }
    }
    return acted;
  }

  /// False if the actor's turn is over.
  constexpr bool steer(ActorId actor, const Action& action, std::int64_t* cell, std::int64_t& place) {
    const std::int64_t next = place + 1;
    switch (action.act) {
      case Act::restart:
        place = action.jump;
        return model_->actors[actor].kind == ActorKind::channel;
      case Act::repeat:
        place = --counters[action.other] > 0 ? action.jump : next;
        if (action.index >= 0) cell[action.index] = place == next ? 0 : cell[action.index] + 1;
        return place == next;
      case Act::enter:
        counters[action.other] = base::larger<std::int64_t>(cell[action.cell], 0);
        loaded_[action.other] = round_;
        [[fallthrough]];
      case Act::skip:
        place = cell[action.cell] > 0 ? next : action.jump;
        return true;
      case Act::parameter:
        if (cell[model_->parameter_cell(action.other) + 1] == not_set) return blame(actor);
        cell[model_->parameter_cell(action.other) + 1] = was_read;
        if (action.other == watched_) --counters.back();
        cell[action.cell] = cell[model_->parameter_cell(action.other)];
        break;
      case Act::load:
        if (!look_up(model_->design->regions[action.jump], model_->actors[actor].program->ops[action.other].type,
                     cell[action.index], cell[action.cell]))
          return blame(actor);
        break;
      default: {
        const ir::Code& code = *model_->actors[actor].program;
        const ir::Op& op = code.ops[action.other];
        const int* const from = &model_->operands[action.index];
        cell[action.cell] = ir::is(op.code, ir::pure) ? ir::evaluate(op.code, op.type, code.ops[op.a].type,
                                                                     cell[from[0]], cell[from[1]], cell[from[2]])
                                                      : cell[from[0]];
      }
    }
    place = next;
    return true;
  }

  constexpr bool step_streams() {
    const Action* const actions = model_->actions.data();
    std::int64_t* const place = cells.data() + model_->first_place;
    std::int64_t* const left = counters.data();
    const int hosts = model_->host_ports;
    bool moved = false;
    int number = -1;
    for (const Stream& stream : model_->streams) {
      ++number;
      const int* ends = stream.ends.data();
      int count = stream.ends.size();
      if (count == stream.senders || stream.senders == 0) continue;
      int pair[2] = {};
      if (stream.holder >= 0) {
        pair[0] = sender(stream, number);
        pair[1] = ends[count - 1];
        ends = pair;
        count = 2;
      }
      std::int64_t words = INT64_MAX;
      for (int i = 0; i < count && words > 0; ++i) {
        if (actions[place[ends[i]]].cell != number) words = 0;
        if (left[ends[i]] < words) words = left[ends[i]];
      }
      if (words == 0) continue;
      moved = true;
      if (stream.holder >= 0)
        cells[stream.holder] =
            ends[0] >= hosts && (left[ends[0]] > words || actions[place[ends[0]]].other == 1) ? ends[0] : -1;
      for (int i = 0; i < count; ++i) {
        left[ends[i]] -= words;
        if (left[ends[i]] == 0 && ends[i] >= hosts) ++place[ends[i]];
      }
    }
    return moved;
  }

  /// The sender of a merge that has the arbiter, or else the first that wants it.
  [[nodiscard]] constexpr ActorId sender(const Stream& stream, int number) const {
    if (cells[stream.holder] >= 0) return static_cast<int>(cells[stream.holder]);
    int i = 0;
    while (i < stream.senders - 1 && !ready(stream.ends[i], number)) ++i;
    return stream.ends[i];
  }

  [[nodiscard]] constexpr Period period_since(const Vec<std::int64_t>& cells_then,
                                              const Vec<std::int64_t>& counters_then, std::int64_t round) const {
    Period period{cells_then, counters_then, counters_then, Vec<bool>(counters.size())};
    for (int i = 0; i < counters.size(); ++i) {
      period.drops[i] -= counters[i];
      period.set[i] = loaded_[i] > round;
    }
    return period;
  }

  /// How often the rounds since the snapshot, or those of its last period, will repeat; the machine is put there.
  /// Periods are kept only for the `outer` levels, where they take long to run.
  constexpr std::int64_t fast_forward(Snapshot& then, bool outer) {
    if (const std::int64_t times = outer ? max_repeats(then.period) : 0; times > 0) {
      follow(then.period, times);
      then.window = 0;
      return times;
    }
    const std::int64_t times = then.window > 0 ? repeats_since(then) : 0;
    if (times == INT64_MAX) return times;
    if (times > 0) {
      if (outer) then.period = period_since(then.cells, then.counters, then.round);
      const std::int64_t* before = then.counters.data();
      for (std::int64_t& counter : counters) counter -= times * (*before++ - counter);
      then.first_window = then.age + 1;
      then.window = 0;
    } else if (then.window == 0 || ++then.age >= then.window) {
      then.window = then.window == 0 ? then.first_window : 2 * then.window;
      then.age = 0;
      then.round = round_;
      then.cells = cells;
      then.counters = counters;
    }
    return times;
  }

  constexpr std::int64_t repeats_since(Snapshot& then) const {
    const std::int64_t *now = cells.data(), *before = then.cells.data();
    if (now[then.differed] != before[then.differed]) return 0;
    for (int i = 0, count = cells.size(); i < count; ++i) {
      if (now[i] == before[i]) continue;
      then.differed = i;
      return 0;
    }
    std::int64_t times = INT64_MAX;
    now = counters.data();
    before = then.counters.data();
    for (int i = 0, count = counters.size(); i < count; ++i) {
      if (now[i] == before[i]) continue;
      if (loaded_[i] > then.round || now[i] == 0) return 0;
      times = base::smaller(times, (now[i] - 1) / (before[i] - now[i]));
    }
    return times;
  }

  const Model* model_;
  Vec<std::int64_t> loaded_;  ///< the round in which each counter was last set
  std::int64_t round_ = 0;
  std::int64_t budget_;
  int watched_ = -1;
};

}  // namespace libsteel::passes
