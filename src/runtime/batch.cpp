#include "runtime/design_state.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>

namespace libsteel::api {
namespace {

/// A call, with all that it needs.
struct BoundCall {
  host::Handle design_state;
  int sequence;
  std::vector<std::unique_ptr<host::Kept>> kept{};
  std::vector<host::Argument> arguments{};
  std::unique_ptr<host::CompoundCall> compound{};  ///< if set, it stands for the run of the sequence

  [[nodiscard]] host::DesignState& design() const { return design_state.as<host::DesignState>(); }

  /// Of an operator's arguments, only its own code knows which it writes.
  [[nodiscard]] bool may_write(std::size_t index) const {
    if (compound) return arguments[index].writable && arguments[index].shape.rank > 0;
    return host::is_output(design().design().sequences[sequence].arguments[static_cast<int>(index)].access);
  }
  /// `argument` is one of `arguments`.
  [[nodiscard]] bool reads_expression(const host::Argument& argument) const {
    return argument.depends_on != nullptr && (compound || !may_write(&argument - arguments.data()));
  }
};

using BoundCalls = std::vector<std::shared_ptr<const BoundCall>>;

struct BatchState final : host::Shared {
  BoundCalls calls;
  BoundCalls with_expressions;  ///< those of `calls` that have an expression among their arguments
  std::shared_ptr<BoundCall> draft;
};

/// An expression keeps the value that it had when it was added, which would be stale once `writer` has run.
void check_expressions(const BoundCall& reader, const BoundCall& writer) {
  for (std::size_t index = 0; index < reader.arguments.size(); ++index) {
    const host::Argument& expression = reader.arguments[index];
    if (!reader.reads_expression(expression)) continue;
    for (std::size_t output = 0; output < writer.arguments.size(); ++output) {
      const host::Argument& written = writer.arguments[output];
      if (writer.may_write(output) &&
          (written.write_back != nullptr || expression.depends_on(expression.adapter, written)))
        fail(
            "argument {} is an Eigen expression, which takes its value when it is added, of a matrix that another call "
            "of the batch may write; pass the matrix itself, a block or a transpose, or use two batches",
            index + 1);
    }
  }
}

/// Neighbours on one design go to it together.
void run_all(const BoundCalls& calls) {
  std::vector<host::Call> together;
  for (auto next = calls.begin(); next != calls.end(); together.clear()) {
    if ((*next)->compound) {
      (*next++)->compound->run();
      continue;
    }
    host::DesignState& design = (*next)->design();
    for (; next != calls.end() && &(*next)->design() == &design && !(*next)->compound; ++next)
      together.push_back({(*next)->sequence, (*next)->arguments});
    design.run(together);
  }
}

class Started final : public host::Shared, host::Queue::Task {
 public:
  explicit Started(BoundCalls calls) : calls_(std::move(calls)), ticket_(calls_.empty() ? 0 : queue().push(*this)) {}
  ~Started() override {
    if (!ready()) queue().wait(ticket_);
    if (!failure_ || thrown_) return;
    try {
      std::rethrow_exception(failure_);
    } catch (const std::exception& error) {
      (void)std::fprintf(stderr, "steel: a call failed, and nothing waited for it: %s\n", error.what());
    }
  }

  [[nodiscard]] bool ready() const { return calls_.empty() || queue().done(ticket_); }

  void wait() {
    if (!ready()) queue().wait(ticket_);
    thrown_ = true;
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] host::Queue& queue() const { return calls_.front()->design().engine().started; }

  void run() noexcept override {
    try {
      run_all(calls_);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  BoundCalls calls_;
  std::exception_ptr failure_;
  std::atomic<bool> thrown_ = false;
  std::uint64_t ticket_;  ///< last, as the task may run from then on
};

}  // namespace

bool host::Pending::ready() const { return state_.as<Started>().ready(); }

void host::Pending::wait() const { state_.as<Started>().wait(); }

CallBatch::CallBatch() : state_(new BatchState) {}

void CallBatch::begin_call(const LoadedDesign& design, bool reads_now, bool is_compound) {
  auto& batch = state_.as<BatchState>();
  if (!batch.calls.empty() &&
      &batch.calls.front()->design().engine() != &design.state_.as<host::DesignState>().engine())
    fail("the designs of a batch must be loaded on one device");
  batch.draft = std::make_shared<BoundCall>(BoundCall{design.state_, is_compound ? -1 : design.sequence()});
  if (reads_now) design.wait_for_device();
}

host::Argument CallBatch::keep(host::Kept* argument) {
  BoundCall& call = *state_.as<BatchState>().draft;
  call.kept.push_back(std::unique_ptr<host::Kept>(argument));
  return call.arguments.emplace_back(argument->argument());
}

void CallBatch::end_call(host::CompoundCall* compound) {
  auto& batch = state_.as<BatchState>();
  const std::shared_ptr<BoundCall> call = std::move(batch.draft);
  call->compound.reset(compound);
  if (compound == nullptr) call->design().check({call->sequence, call->arguments});
  for (const auto& reader : batch.with_expressions) check_expressions(*reader, *call);
  if (std::ranges::any_of(call->arguments, [&](const host::Argument& each) { return call->reads_expression(each); })) {
    for (const auto& writer : batch.calls) check_expressions(*call, *writer);
    batch.with_expressions.push_back(call);
  }
  batch.calls.push_back(call);
}

void CallBatch::operator()() const {
  const BoundCalls& calls = state_.as<BatchState>().calls;
  if (!calls.empty()) calls.front()->design().engine().started.catch_up();
  run_all(calls);
}

host::Pending CallBatch::start() const {
  return host::Pending{host::Handle{new Started(state_.as<BatchState>().calls)}};
}

}  // namespace libsteel::api
