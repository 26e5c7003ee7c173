#include "table.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

namespace libsteel::bench {
namespace {

std::map<int, void (*)()>& sections() {
  static std::map<int, void (*)()> all;
  return all;
}

class Table : public benchmark::BenchmarkReporter {
 public:
  int failures = 0;

  bool ReportContext(const Context& context) override {
    fmt::print(R"(Device: {}. Host: {} processors. Times are the best of their rounds.
speed, memcpy: the baseline's time over steel's, so higher is faster. That memcpy moves as many bytes.
MiB: peak resident memory while steel ran, with the row's data. +MiB: what steel's calls added to it.

{:<48} {:>8} {:>7} {:<18} {:>6} {:>5} {:>5}  target
)",
               device().name(), context.cpu_info.num_cpus, "row", "time", "speed", "baseline", "memcpy", "MiB", "+MiB");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Aggregate) continue;
      const bool failed = !run.counters.contains("speed");
      const std::string& line = run.report_label;
      failures += failed ? 1 : 0;
      fmt::print("{:<48} {}{}\n", run.run_name.function_name, failed ? "FAILED: " : "",
                 line.substr(0, line.find_last_not_of(" \n") + 1));
    }
    (void)std::fflush(stdout);
  }
};

}  // namespace

Section::Section(int place, void (*add_rows)()) noexcept { sections()[place] = add_rows; }

void add(const std::string& name, const Goal& goal, std::function<void(Row&)> body) {
  benchmark::RegisterBenchmark(name.c_str(), [=, body = std::move(body)](benchmark::State& state) {
    Row{state}.run(name, goal, body);
  })->UseRealTime();
}

Device device(int threads) {
  static const Device opened = Device::open();
  return opened.is_simulator() ? Device::simulator(npu2, {.threads = threads}) : opened;
}

const std::string& folder() {
  static const std::string made = [] {
    std::string name = std::filesystem::temp_directory_path() / "steel-bench-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error{"cannot make the folder " + name};
    return name;
  }();
  return made;
}

}  // namespace libsteel::bench

int main(int count, char** arguments) try {
  using namespace libsteel::bench;
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  for (const auto& [place, add_rows] : sections()) add_rows();
  Table table;
  const std::size_t rows = benchmark::RunSpecifiedBenchmarks(&table);
  std::filesystem::remove_all(folder());
  return rows > 0 && table.failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  return std::fprintf(stderr, "%s\n", error.what()), 1;
}
