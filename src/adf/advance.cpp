// Decides what each call of a graph's design moves.
#include "adf/registry.hpp"
#include "adf/run.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <cstring>

namespace steel_adf {
namespace {

using libsteel::base::divide_up;
using std::int64_t;

/// What a stream may hold in an open-ended call.
constexpr int64_t least_slack_bytes = 4096;
/// In words: what an endless run makes before it is asked, how much more for each byte of input, and the least window.
constexpr int64_t run_ahead = 512, most_expansion = 256, least_window = 1 << 14;

std::uint32_t word_at(const auto& bytes, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

}  // namespace

void Run::start(int iterations) {
  if (goal_ == endless) give_up("run is called on a graph that already runs without end");
  for (const CoreAssignment& core : network_.cores) {
    const auto paces = [&](const Net& net) {
      return network_.part_of(net) == core.part &&
             (network_.is_filled(net) ||
              std::ranges::any_of(net.outlets, [&](auto* at) { return holds_back(net, at); }));
    };
    if (iterations < 0 && std::ranges::none_of(network_.nets, paces))
      give_up("run() would never stop, as no input holds the graph back; give it a count");
  }
  goal_ = iterations < 0 ? endless : goal_ + iterations;
  has_news_ = true;
}

void Run::advance(bool in_part) {
  if (broken_) give_up("the graph has failed, and needs a new init");
  const bool had_failed = std::exchange(failed_, true);
  broken_ = true;
  while (!rests_ && run_iterations()) continue;
  for (int net = 0; in_part && may_rest_ && !rests_ && net < std::ssize(traffic_); ++net) {
    if (!network_.is_filled(network_.nets[net])) continue;
    const Port& port = network_.first_of(network_.nets[net]);
    if (words_waiting(net) >= port.words() && due(network_.nodes[port.node].core) > 0) rests_ = has_news_ = true;
  }
  while (rests_ && has_news_ && goal_ > 0) has_news_ = run_until_rest();
  broken_ = false;
  failed_ = had_failed;
}

int64_t Run::words_waiting(int net) const {
  return static_cast<int64_t>((traffic_[net].waiting.size() - traffic_[net].sent) / 4);
}

bool Run::holds_back(const Net& net, const PortRecord* outlet) const {
  return outlet->io != nullptr ? !is_file(outlet) : !network_.ports[net.producer].record->type.async;
}

int64_t Run::due(int core) const {
  int64_t count = goal_ - started_[core];
  for (const int node : network_.cores[core].nodes) {
    const int64_t repeats = network_.nodes[node].repeats;
    count = calls_[node] < started_[core] * repeats ? 0 : std::min(count, INT32_MAX / repeats);
  }
  for (const int index : network_.cores[core].ports)
    if (const Port& port = network_.ports[index]; port.spec.locking == Locking::latest && traffic_[port.net].bytes == 0)
      return 0;
  return count;
}

/// Returns whether there were any.
bool Run::run_iterations() {
  const auto cores = std::ssize(network_.cores);
  std::vector<int64_t> counts(cores, endless), asked(cores, 0);  // by part
  for (int core = 0; core < cores; ++core) {
    const int part = network_.cores[core].part;
    counts[part] = std::min(counts[part], due(core));
    if (goal_ != endless || started_[core] == 0) asked[part] = goal_ != endless ? endless : 1;
  }
  for (int index = 0; const Net& net : network_.nets) {
    const int part = network_.part_of(net);
    const int64_t words = network_.words_per_iteration(network_.first_of(net)), waiting = words_waiting(index++);
    if (network_.is_filled(net)) counts[part] = std::min(counts[part], waiting / words), asked[part] = endless;
    for (const PortRecord* outlet : net.outlets) {
      counts[part] = std::min(counts[part], divide_up(max_output_bytes / 4, words));
      asked[part] = std::max(asked[part], divide_up(std::max<int64_t>(outlets_.at(outlet).missing(), 0), 4 * words));
    }
  }
  const auto count_of = [&](int part) { return std::min(counts[part], asked[part]); };
  Call call{std::vector<int64_t>(network_.scalars)};
  for (int core = 0; core < cores; ++core) call.scalars[core] = count_of(network_.cores[core].part);
  if (std::ranges::count(call.scalars, 0) == network_.scalars) return false;
  for (const Net& net : network_.nets)
    if (net.scalar >= 0)
      call.scalars[net.scalar] = count_of(network_.part_of(net)) * network_.words_per_iteration(network_.first_of(net));
  make(call);
  return true;
}

/// Returns whether another call could get further.
bool Run::run_until_rest() {
  Call call{std::vector<int64_t>(network_.scalars)};
  int64_t slack = 0, offered = 0;
  for (const Port& port : network_.ports) {
    const int64_t least_in_word = port.spec.coded ? std::min<int64_t>(port.spec.sample_bytes, 2) : 4;
    slack = std::max(slack, std::max<int64_t>(least_slack_bytes, port.fifo_bytes) / least_in_word);
  }
  call.extra_slack = slack;
  // Input normally bounds what comes of it. But a kernel may also send for ever after one sample.
  std::vector<int64_t> ahead(network_.cores.size(), run_ahead);  // by part
  for (int core = 0; core < std::ssize(network_.cores); ++core) call.scalars[core] = due(core);
  for (int index = 0; index < std::ssize(traffic_); ++index)
    if (const Net& net = network_.nets[index]; network_.is_filled(net)) {
      offered += call.scalars[net.scalar] = std::min(words_waiting(index), traffic_[index].window);
      ahead[network_.part_of(net)] += most_expansion * traffic_[index].bytes;
    }
  for (int index = 0; index < std::ssize(traffic_); ++index) {
    const Net& net = network_.nets[index];
    int64_t room = std::max({least_window, traffic_[index].window, 2 * offered}), limit = max_output_bytes / 4;
    for (const PortRecord* outlet : net.outlets) {
      const int64_t asked = outlets_.at(outlet).missing() / 4;
      room = std::max(room, asked + run_ahead);
      if (goal_ == endless && holds_back(net, outlet))
        limit = std::clamp<int64_t>(asked + ahead[network_.part_of(net)], 0, limit);
      call.scalars[net.scalar] = std::min(room, limit);
    }
  }
  bool goes_on = make(call);
  for (int core = 0; core < std::ssize(network_.cores); ++core) goes_on = goes_on || due(core) > 0;
  return goes_on;
}

/// Given a call's counts, moves its data. Returns whether a transfer was too short for all that could move.
bool Run::make(Call& call) {
  for (int index = 0; index < std::ssize(traffic_); ++index) {
    const Net& net = network_.nets[index];
    const std::string& waiting = traffic_[index].waiting;
    if (network_.is_latest(net)) {
      call.scalars[net.scalar] = traffic_[index].bytes / network_.first_of(net).spec.block % UINT32_MAX;
      for (std::size_t at = 0; at < waiting.size(); at += 4)
        call.scalars[net.scalar + 1 + at / 4] = word_at(waiting, at);
    } else if (net.producer < 0 && call.scalars[net.scalar] > 0) {
      call.in.resize(call.in.size() + call.scalars[net.scalar]);
      std::memcpy(&*(call.in.end() - call.scalars[net.scalar]), &waiting[traffic_[index].sent],
                  4 * call.scalars[net.scalar]);
    } else if (!net.outlets.empty()) {
      call.out_words += call.scalars[net.scalar];
    }
  }
  const steel::host::Rest rest = call.make(design_, out_);

  for (int core = 0; core < std::ssize(network_.cores); ++core) {
    const bool shows = (started_[core] += call.scalars[core]) > 0 && rests_;
    if (shows) awaited_[core] = word_at(rest.buffers[core], std::size_t{4} * awaited_word);
    for (const int index : network_.cores[core].nodes) {
      const Node& node = network_.nodes[index];
      calls_[index] = started_[core] * node.repeats;
      if (shows) calls_[index] -= word_at(rest.buffers[core], std::size_t{4} * (first_count_word + node.task));
    }
  }
  // The design's host ends are in this order.
  bool was_short = false;
  std::size_t end = 0, offset = 0;
  auto given = call.in.begin();
  for (const bool fills : {false, true})
    for (int index = 0; index < std::ssize(traffic_); ++index) {
      const Net& net = network_.nets[index];
      if (fills ? !network_.is_filled(net) : net.outlets.empty()) continue;
      const int64_t offered = call.scalars[net.scalar], moved = offered - (rests_ ? rest.words_left[end++] : 0);
      traffic_[index].window = std::max(4 * moved, least_window);
      traffic_[index].sent += fills ? 4 * moved : 0;
      if (!fills) receive(net, std::span(out_).subspan(std::exchange(offset, offset + offered), moved));
      was_short = was_short || (moved == offered && moved > 0 && (!fills || words_waiting(index) > 0));
      // The recording has only what moved.
      call.scalars[net.scalar] = moved;
      if (fills) given = call.in.erase(given + moved, given + offered);
    }
  for (int index = 0; index < std::ssize(traffic_); ++index) {
    if (network_.nets[index].producer < 0) continue;
    const Port& port = network_.ports[network_.nets[index].producer];
    const int core = network_.nodes[port.node].core;
    traffic_[index].bytes = port.spec.rate != 0 ? calls_[port.node] * port.spec.rate
                            : rests_ ? word_at(rest.buffers[core], port.spec.state + offsetof(PortState, moved))
                                     : 0;
  }
  recording_.add(std::move(call));
  return was_short;
}

}  // namespace steel_adf
