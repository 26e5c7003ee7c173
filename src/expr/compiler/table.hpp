#pragma once

#include <steel/base/throw.hpp>
#include "expr/compiler/plan.hpp"

#include <bit>
#include <cstdint>

namespace libsteel::arrays {

/// A plan's stages as 16-bit words, which every core holds and walks. Equal parts are stored once, and what repeats,
/// such as a model's layers, is rolled into a loop.
///
/// It is a tree of loops, `depth` deep: two for repeats, then stages and their groups. Its leaves are steps.
struct Table {
  static constexpr int depth = 4;

  /// The words of the table's start. Each core has its own row and column there.
  enum Header : std::uint8_t { row, column, root, roots, header_words };
  /// A loop runs its children as often as its two halves and its parameter, if any, add up to.
  enum Loop : std::uint8_t { low, high, parameter, first_child, children, loop_words };
  enum Leaf : std::uint8_t {
    turns,
    take_along,
    take_down,
    give,
    code,
    instructions,
    rows,
    first_column,
    end_column,
    leaf_words
  };
  /// `to` and `kept` are for the kernel.
  enum TakeWords : std::uint8_t { lines, apart, to, kept };
  static constexpr int flushes = 3;  ///< in place of `apart`
  /// The kernel's words follow.
  enum GiveWords : std::uint8_t { objects };

  Vec<std::uint16_t> words{0, 0, 0, 0};
  /// In the order of their names. An instruction's first word has an index into this, and above that its length.
  Vec<Text> primitives;
  Vec<unsigned> holders;  ///< by primitive: a bit for each column whose cores have its code

  [[nodiscard]] bool holds(int column, int primitive) const { return (holders[primitive] >> column & 1) != 0; }
  [[nodiscard]] int bytes() const { return 2 * words.size(); }
};

class TableWriter : public Table {
 public:
  /// The table has the `known` primitives, used or not.
  explicit TableWriter(Plan& plan, const Vec<Text>& known = {}) : plan_(plan) {
    for (const Text& name : known) note(name, {0, plan.fabric.columns});
  }

  Table run() {
    for (const Task& task : plan_.tasks)
      for (const Stage& stage : task.stages)
        for (const Group& group : stage.groups)
          for (const Step& step : group.steps)
            for (const Instruction& instruction : step.code) note(instruction.primitive, stage.active.crew);
    Vec<Record> stages;
    for (const Task& task : plan_.tasks)
      for (const Stage& stage : task.stages) stages.push(of_stage(stage));
    const Record all = loop(1, rolled(stages, 0, stages.size(), depth - 2));
    words[root] = narrow(all.words[first_child]);
    words[roots] = narrow(all.words[children]);
    words.resize(static_cast<int>(base::round_up(words.size(), line / 2)));
    return *this;
  }

 private:
  using Words = Vec<std::int64_t>;
  struct Record {
    std::int64_t words[loop_words] = {};

    friend bool operator==(const Record& a, const Record& b) {
      for (int word = 0; word < loop_words; ++word)
        if (a.words[word] != b.words[word]) return false;
      return true;
    }
  };
  struct Stored {
    std::uint64_t hash = 0;
    int start = 0;
  };

  std::uint16_t narrow(std::int64_t word) {
    if (word < 0 || word > UINT16_MAX) plan_.failure("the function has too many distinct stages for a core's table");
    return static_cast<std::uint16_t>(word);
  }

  void note(const Text& name, Crew crew) {
    int place = 0;
    while (place < primitives.size() && primitives[place].view() < name.view()) ++place;
    if (!primitives.has(place) || primitives[place] != name) {
      primitives.insert(place, name);
      holders.insert(place, 0);
    }
    holders[place] |= ((1U << crew.columns) - 1) << crew.first;
  }

  int store(const Words& more) {
    std::uint64_t hash = 0;
    for (const std::int64_t word : more) hash = (hash + static_cast<std::uint64_t>(word) + 1) * 0x9E3779B97F4A7C15U;
    for (const Stored known : stored_) {
      bool same = known.hash == hash && known.start + more.size() <= words.size();
      for (int i = 0; same && i < more.size(); ++i) same = words[known.start + i] == more[i];
      if (same) return known.start;
    }
    stored_.push({hash, words.size()});
    for (const std::int64_t word : more) words.push(narrow(word));
    return stored_.back().start;
  }

  Record loop(Size count, int first, int size) {
    const auto constant = static_cast<std::uint32_t>(count.constant());
    if (count.constant() != static_cast<std::int32_t>(constant))
      plan_.failure("a stage of the function has more than 2^31 tiles");
    return {{constant & 0xFFFF, constant >> 16, plan_.parameter(count), first, size}};
  }
  Record loop(Size count, const Vec<Record>& body) {
    Words all;
    for (const Record& record : body) all.append(record.words, loop_words);
    return loop(count, store(all), body.size());
  }

  int of_take(const Take& take) {
    STEEL_ASSERT(take.bytes % line == 0);
    return store({take.bytes * take.parts / line, take.flushes ? flushes : static_cast<int>(take.apart), take.to,
                  take.bytes / line});
  }

  int of_give(const Give& given) {
    const auto log = [](std::int64_t bytes) { return std::countr_zero(static_cast<std::uint64_t>(bytes / line)); };
    STEEL_ASSERT(given.bytes % Fabric::given_bytes == 0);
    const int piece = plan_.fabric.piece;
    return store({given.bytes / Fabric::given_bytes, given.from, given.pitch,
                  log(given.width > 0 ? given.width : piece), log(piece)});
  }

  Record of_stage(const Stage& stage) {
    Vec<Record> groups;
    for (const Group& group : stage.groups) {
      Words leaves;
      for (const Step& step : group.steps) {
        Words all;
        for (const Instruction& instruction : step.code) {
          all.push(primitives.find(instruction.primitive) | (instruction.words.size() + 1) << 8);
          all.append(instruction.words.data(), instruction.words.size());
        }
        const std::int64_t leaf[] = {step.turns,
                                     of_take(step.along),
                                     of_take(step.down),
                                     of_give(step.give),
                                     store(all),
                                     step.code.size(),
                                     stage.active.rows,
                                     stage.active.crew.first,
                                     stage.active.crew.first + stage.active.columns};
        leaves.append(leaf, leaf_words);
      }
      groups.push(loop(group.count, store(leaves), group.steps.size()));
    }
    return loop(stage.count, groups);
  }

  /// Covers some stages with loops that are `levels` deep. At each place it takes the repeat that saves most.
  Vec<Record> rolled(const Vec<Record>& stages, int first, int end, int levels) {
    Vec<Record> loops;
    if (levels == 0) return loops.append(stages.data() + first, end - first), loops;
    int plain = first;
    for (int at = first; at <= end; ++at) {
      int best = 0, times = 1;
      for (int period = 1; at + 2 * period <= end; ++period) {
        int same = 0;
        while (at + period + same < end && stages[at + same] == stages[at + period + same]) ++same;
        if (same / period * period > best * (times - 1)) best = period, times = 1 + same / period;
      }
      if (best == 0 && at < end) continue;
      if (plain < at) loops.push(loop(1, rolled(stages, plain, at, levels - 1)));
      if (best > 0) loops.push(loop(times, rolled(stages, at, at + best, levels - 1)));
      plain = at + best * times;
      if (best > 0) at = plain - 1;
    }
    return loops;
  }

  Plan& plan_;
  Vec<Stored> stored_;
};

}  // namespace libsteel::arrays
