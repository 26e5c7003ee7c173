#include "runtime/trace/join.hpp"

#include <algorithm>

namespace libsteel::api::host {
namespace {

/// The first of `all` that is `alike`, or else `fresh`, added at the end.
template <class T>
T& find_or_add(std::vector<T>& all, const auto& alike, T fresh) {
  const auto found = std::ranges::find_if(all, alike);
  return found != all.end() ? *found : all.emplace_back(std::move(fresh));
}

void append_tracks(Timeline& whole, const Timeline& next) {
  std::vector<std::size_t> renamed;
  for (const std::string& name : next.names) {
    renamed.push_back(static_cast<std::size_t>(std::ranges::find(whole.names, name) - whole.names.begin()));
    if (renamed.back() == whole.names.size()) whole.names.push_back(name);
  }
  std::size_t spans = 0;
  for (const Timeline::Track& track : whole.tracks) spans += track.spans.size();
  for (const Timeline::Track& track : next.tracks) spans += track.spans.size();
  whole.cut_short |= spans > Timeline::max_spans;
  if (whole.cut_short) return;
  for (const Timeline::Track& track : next.tracks) {
    Timeline::Track& own = find_or_add(whole.tracks, [&](const auto& t) { return t.name == track.name; }, {track.name});
    for (const Timeline::Span& span : track.spans)
      own.spans.push_back({renamed[span.name], whole.cycles + span.start, span.cycles});
  }
  whole.cut_short = next.cut_short;
}

/// `share` is that of `next` in the cycles of both.
void average_workers(Timeline& whole, const Timeline& next, double share) {
  for (Timeline::Worker& own : whole.workers) {
    own.busy *= 1 - share;
    own.stalled *= 1 - share;
  }
  for (const Timeline::Worker& worker : next.workers) {
    Timeline::Worker& own =
        find_or_add(whole.workers, [&](const auto& w) { return w.name == worker.name; }, {worker.name});
    if (share * worker.stalled > own.stalled) own.waits_for = worker.waits_for;
    own.busy += share * worker.busy;
    own.stalled += share * worker.stalled;
  }
}

/// Every run of a design lists the same fifos, in the same order.
void average_fifos(Timeline& whole, const Timeline& next, double share) {
  for (std::size_t index = 0; index < next.fifos.size(); ++index) {
    Timeline::Fifo& own = whole.fifos.at(index);
    own.most = std::max(own.most, next.fifos[index].most);
    own.mean += share * (next.fifos[index].mean - own.mean);
  }
}

}  // namespace

void append(Timeline& whole, const Timeline& next) {
  const double share = next.cycles / std::max(whole.cycles + next.cycles, 1.0);
  append_tracks(whole, next);
  average_workers(whole, next, share);
  average_fifos(whole, next, share);
  whole.habits.insert(whole.habits.end(), next.habits.begin(), next.habits.end());
  if (next.seconds() > whole.seconds()) whole.bottleneck = next.bottleneck;
  if (whole.first_input < 0 && next.first_input >= 0) whole.first_input = whole.cycles + next.first_input;
  if (whole.first_output < 0 && next.first_output >= 0) whole.first_output = whole.cycles + next.first_output;
  whole.cycles += next.cycles;
  whole.dispatch_cycles += next.dispatch_cycles;
}

}  // namespace libsteel::api::host
