// Four workers sum rows, and send their results as packets into one shim channel. Packets arrive in no fixed order,
// so each result says which row it belongs to.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

constexpr int workers = 4, rows_each = 8, width = 64;
using Table = Array<std::int32_t, workers * rows_each, width>;
using Results = Array<std::int32_t, workers * rows_each, 2>;
using Row = Array<std::int32_t, width>;
using Result = Array<std::int32_t, 2>;

constexpr auto design(Program& p) {
  auto rows = object_fifos<Row>(p, "rows", workers);
  ObjectFifo<Result> results{p, "results"};
  auto senders = results.merge(workers);

  auto body = [](Core& core, auto from, auto to, int first_row) {
    for (auto row : core.loop(rows_each)) {
      auto x = from.acquire();
      auto sum = core.var(0);
      for (auto i : core.loop(width)) sum += x[i];
      from.release();

      auto result = to.acquire();
      result[0] = first_row + row;
      result[1] = sum;
      to.release();
    }
  };
  for (int i = 0; i < workers; ++i) Worker{p, {"sum", i}, body, rows[i].cons(), senders[i], i * rows_each};

  return Runtime{p, [&](In<Table> table, Out<Results> out) {
                   for (int i = 0; i < workers; ++i)
                     rows[i].fill(table, table.pattern().slice(0, i * rows_each, rows_each));
                   results.drain(out);
                 }};
}

int main() {
  const Eigen::MatrixXi table = Eigen::MatrixXi::Random(workers * rows_each, width) / width;
  Eigen::MatrixXi results(table.rows(), 2);
  Device::open().load(compile<design, npu1, npu2>())(table, results);

  Eigen::VectorXi sums = Eigen::VectorXi::Zero(table.rows());
  for (const auto result : results.rowwise()) sums[result[0]] = result[1];
  return verdict("fan_in", sums == table.rowwise().sum());
}
