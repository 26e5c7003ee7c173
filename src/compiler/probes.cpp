// Runs a design function natively: once to record it, and then under each `Probe`, in search of frozen C++ state.
// The machine code of the passes is here too.
#include "base/messages.hpp"
#include "compiler/graph_difference.hpp"

#include <steel/compile.hpp>

#include <algorithm>
#include <exception>

namespace libsteel {
namespace {

using ir::Probe;

/// For a loop whose count is symbolic, and for a worker's body.
constexpr int many_passes = 4096;
/// Shared by all workers, which bounds the time of a load. Each of 32 workers gets 3,000.
constexpr int total_repeats = 96'000;
/// About a tenth of a second.
constexpr int full_loop_budget = 1 << 24;

/// One run of the design function.
struct Run {
  ir::Graph graph;
  base::Failure failure;
  std::exception_ptr thrown;
  bool failed_in_replay = false, needs_probes = false;
  base::Vec<int> optional_scopes, probed_workers;

  Run(Target target, const detail::AnyDesign& design, const Probe& probe) {
    graph.target = target;
    ir::Builder builder{graph, failure, probe};
    Program program{builder};
    try {
      design.call(design.object, program);
    } catch (const ir::ProbeEnded&) {  // NOLINT(bugprone-empty-catch): the run has done its work
    } catch (...) {
      thrown = std::current_exception();
    }
    failed_in_replay = builder.failed_in_replay();
    needs_probes = builder.needs_probes();
    optional_scopes = builder.optional_scopes();
    probed_workers = builder.probed_workers();
  }
};

class Search {
 public:
  Search(Target target, const detail::AnyDesign& design, bool covers_library)
      : target_(target), design_(design), covers_library_(covers_library) {}

  /// A branch that assigns to a variable from outside the design function does so for all later runs. So the run that
  /// leaves all branches out comes first. Where there are none, it is the one that counts.
  ir::Graph run() && {
    Run bare = run_under({.skipped_depth = 0});
    const bool skipped = !bare.optional_scopes.empty();
    Run counting = skipped ? run_under({}) : bare;
    if (counting.thrown) std::rethrow_exception(counting.thrown);
    if (counting.failure) fail("{}", counting.failure.message);
    graph_ = std::move(counting.graph);
    if (!counting.needs_probes) return std::move(graph_);

    compare(run_under({.passes = many_passes, .full_loop_budget = full_loop_budget}), false);
    const int workers = std::clamp(counting.probed_workers.size(), 1, target_.cores());
    const int repeats = std::min(many_passes, total_repeats / workers);
    for (const int worker : counting.probed_workers) repeat(worker, repeats);
    if (skipped) compare(bare, true);
    for (int depth = 0; depth < counting.optional_scopes.size(); ++depth)
      leave_out(depth, counting.optional_scopes[depth]);
    return std::move(graph_);
  }

 private:
  [[nodiscard]] Run run_under(Probe probe) const {
    probe.covers_library = covers_library_;
    return {target_, design_, probe};
  }

  void repeat(int worker, int repeats) const {
    const Run run =
        run_under({.repeated_worker = worker, .repeats = repeats, .throws_after_repeats = !design_.is_noexcept});
    if (run.failed_in_replay) fail("{}", run.failure.message);
  }

  /// For any two of the optional scopes at a depth, some run has the first without the second, and one the reverse.
  void leave_out(int depth, int count) const {
    if (depth > 0) compare(run_under({.skipped_depth = depth}), true);
    for (int bit = 1; bit < count; bit *= 2)
      for (const int match : {0, bit})
        compare(run_under({.skipped_depth = depth, .skip_mask = bit, .skip_match = match}), true);
  }

  [[nodiscard]] std::optional<passes::Difference> difference(const Run& run, bool skipping) const {
    if (run.thrown || run.failure) return passes::Difference{base::text("the design"), {}};
    return passes::first_difference(graph_, run.graph, skipping);
  }

  void compare(const Run& probe, bool skipping) const {
    if (probe.failed_in_replay) fail("{}", probe.failure.message);
    const std::optional<passes::Difference> found = difference(probe, skipping);
    if (!found) return;
    if (const auto always = difference(run_under({}), false))
      fail(
          "{} records something else each time the design function runs, which it does several times; change no "
          "variable from outside that function, and compute random values before it{}",
          always->owner, graph_.names.at(always->where));
    fail("{}{}; keep that state in a var(){}", found->owner,
         skipping ? " changes C++ state inside a when() or a traced loop, which is recorded whether or not it runs"
                  : " changes C++ state inside a traced loop, or uses state that one has changed",
         graph_.names.at(found->where));
  }

  Target target_;
  const detail::AnyDesign& design_;
  bool covers_library_;
  ir::Graph graph_;
};

base::Vec<ir::Graph> record(std::initializer_list<Target> targets, const detail::AnyDesign& design,
                            bool covers_library) {
  if (base::Failure failure; !detail::check_targets(targets, failure)) fail("{}", failure.message);
  base::Vec<ir::Graph> graphs;
  for (const Target target : targets) graphs.push(Search{target, design, covers_library}.run());
  return graphs;
}

}  // namespace

void detail::probe(std::initializer_list<Target> targets, const AnyDesign& design, bool covers_library) {
  record(targets, design, covers_library);
}

Image detail::compile_natively(std::initializer_list<Target> targets, const AnyDesign& design) {
  base::Vec<ir::Graph> graphs = record(targets, design, false);
  base::Failure failure;
  const Image image{build_image(graphs, failure)};
  if (failure) fail("{}", failure.message);
  return with_stock_headers(image.bytes());
}

}  // namespace libsteel
