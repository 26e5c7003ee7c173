#include <steel/host/timeline.hpp>
#include <steel/target/tile.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

namespace libsteel::api {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::string without_digits(std::string name) {
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return name;
}

bool alike(const Timeline::Worker& a, const Timeline::Worker& b) {
  return std::abs(a.busy - b.busy) <= 0.1 && without_digits(a.name) == without_digits(b.name) &&
         without_digits(a.waits_for) == without_digits(b.waits_for);
}

bool alike(const Timeline::Fifo& a, const Timeline::Fifo& b) {
  return a.depth == b.depth && std::abs(a.mean - b.mean) <= 0.25 * a.depth &&
         hw::kind_of(a.tile) == hw::kind_of(b.tile) && without_digits(a.name) == without_digits(b.name);
}

/// What shares a line of the report. A short list reads best in full.
template <class T>
std::vector<std::vector<T>> grouped(const std::vector<T>& all) {
  constexpr std::size_t short_list = 8;
  std::vector<std::vector<T>> groups;
  for (const T& one : all) {
    const auto own = std::ranges::find_if(groups, [&](const auto& group) { return alike(group[0], one); });
    (own == groups.end() || all.size() <= short_list ? groups.emplace_back() : *own).push_back(one);
  }
  return groups;
}

std::string others(std::size_t count) { return count == 1 ? "" : fmt::format(" and {} like it", count - 1); }

/// "3", or "3 to 5" if they differ.
template <class T>
std::string spread(const std::vector<T>& group, double T::* figure, double scale, int decimals) {
  const auto [least, most] = std::ranges::minmax_element(group, {}, figure);
  const std::string low = fmt::format("{:.{}f}", scale * (*least).*figure, decimals);
  const std::string high = fmt::format("{:.{}f}", scale * (*most).*figure, decimals);
  return low == high ? low : low + " to " + high;
}

/// The total of some cycles, and the name with the most of them.
struct Dearest {
  double total = 0, cycles = 0;
  std::string name;
};

Dearest dearest(const std::vector<Timeline::Habit>& habits, std::string Timeline::Habit::* key) {
  std::map<std::string, double> sums;
  Dearest found;
  for (const Timeline::Habit& habit : habits) {
    const double sum = sums[habit.*key] += habit.cycles;
    found.total += habit.cycles;
    if (sum > found.cycles) found = {found.total, sum, habit.*key};
  }
  return found;
}

/// A line for each kernel that takes a twentieth of the cores' work or more, the dearest first.
std::string report_habits(std::vector<Timeline::Habit> habits) {
  using Habit = Timeline::Habit;
  const double all = dearest(habits, &Habit::kernel).total;
  std::string text;
  for (Dearest kernel; (kernel = dearest(habits, &Habit::kernel)).cycles > all / 20;) {
    std::vector<Habit> own = habits;
    std::erase_if(own, [&](const Habit& habit) { return habit.kernel != kernel.name; });
    std::erase_if(habits, [&](const Habit& habit) { return habit.kernel == kernel.name; });
    const Dearest habit = dearest(own, &Habit::name);
    std::erase_if(own, [&](const Habit& other) { return other.name != habit.name || other.place.empty(); });
    text += fmt::format("{}: {:.0f}% of the cores' work; {:.0f}% in {}{}\n",
                        kernel.name.empty() ? "the workers' own code" : fmt::format("kernel '{}'", kernel.name),
                        100 * kernel.cycles / all, 100 * habit.cycles / kernel.cycles, habit.name,
                        own.empty() ? "" : ", most at " + dearest(own, &Habit::place).name);
  }
  return text;
}

}  // namespace

std::vector<Timeline::Span> Timeline::spans(std::string_view name) const {
  std::vector<Span> found;
  for (const Track& track : tracks)
    for (const Span& span : track.spans)
      if (names[span.name] == name) found.push_back(span);
  return found;
}

std::string Timeline::report() const {
  const auto time = [&](double count) { return fmt::format("{:.2f} us", count / clock_ghz / 1e3); };
  std::string text = predicted
                         ? fmt::format("predicted at {} GHz: {}, of which {} is dispatch\n", clock_ghz,
                                       time(cycles + dispatch_cycles), time(dispatch_cycles))
                         : fmt::format("traced: {:.0f} cycles, or {} at {} GHz\n", cycles, time(cycles), clock_ghz);
  if (first_output >= 0) {
    text += fmt::format("first output: {} after the first instruction", time(first_output));
    text += inputs_flowing < 0 ? "\n"
                               : fmt::format(", and {} after its inputs flow\n", time(first_output - inputs_flowing));
  }
  for (const std::vector<Worker>& group : grouped(workers)) {
    const Worker& first = group[0];
    text += fmt::format("{}{}: {}% busy, {}% stalled{}{}\n", first.name, others(group.size()),
                        spread(group, &Worker::busy, 100, 0), spread(group, &Worker::stalled, 100, 0),
                        first.waits_for.empty() ? "" : ", most for ", first.waits_for);
  }
  for (const std::vector<Fifo>& group : grouped(fifos)) {
    const Fifo& first = group[0];
    text += fmt::format("{} on tile ({},{}){}: {} of {} objects wait on average, and {} at most\n", first.name,
                        first.tile.col, first.tile.row, others(group.size()), spread(group, &Fifo::mean, 1, 2),
                        first.depth, std::ranges::max_element(group, {}, &Fifo::most)->most);
  }
  text += report_habits(habits);
  if (cut_short) text += "the tracks end before the call does\n";
  return text + fmt::format("bottleneck: {}\n", bottleneck);
}

// Written piece by piece, since a document of a million spans would take a gigabyte as a tree.
std::string Timeline::json() const {
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const std::string& name : names) quoted.push_back(json_string(name));
  std::string text = fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"report":{}}},"traceEvents":[)"
                                 R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":"{} at {} GHz"}}}})",
                                 json_string(report()), predicted ? "predicted" : "traced", clock_ghz);
  const auto out = std::back_inserter(text);
  // Whole nanoseconds, as Perfetto keeps them: else rounding makes neighbours overlap.
  const auto nanoseconds = [&](double count) { return static_cast<long long>(count / clock_ghz); };
  for (std::size_t thread = 1; const Track& track : tracks) {
    fmt::format_to(out,
                   ",\n"
                   R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                   thread, json_string(track.name));
    for (const Span& span : track.spans) {
      const long long start = nanoseconds(span.start), length = nanoseconds(span.start + span.cycles) - start;
      fmt::format_to(out,
                     ",\n"
                     R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{}.{:03},"dur":{}.{:03}}})",
                     thread, quoted[span.name], start / 1000, start % 1000, length / 1000, length % 1000);
    }
    ++thread;
  }
  return text + "]}\n";
}

}  // namespace libsteel::api
