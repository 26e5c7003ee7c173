#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

namespace {

unsigned cases_run = 0;

struct CountingReporter : doctest::ConsoleReporter {
  using ConsoleReporter::ConsoleReporter;

  void test_run_end(const doctest::TestRunStats& stats) override {
    ConsoleReporter::test_run_end(stats);
    cases_run = stats.numTestCasesPassingFilters;
  }
};

REGISTER_REPORTER("counting", 0, CountingReporter);

}  // namespace

/// A run in which no case ran has not passed: Meson reports it as skipped.
int main(int argc, char** argv) {
  constexpr int skipped = 77;
  doctest::Context context{argc, argv};
  context.setOption("reporters", "counting");
  const int status = context.run();
  return status != 0 || cases_run > 0 || context.shouldExit() ? status : skipped;
}
