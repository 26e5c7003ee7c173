// Calls of plain designs, with each kind of argument and on each kind of device.
#include "data.hpp"
#include "support/designs.hpp"
#include "table.hpp"

#include <steel/eigen.hpp>

#include <algorithm>
#include <vector>

namespace libsteel::bench {
namespace {

using Design = void (*)(Program&);
using test::Ints;
constexpr std::int64_t kib = 256, mib = 1024 * kib;  // in words

template <int Object>
void core(Program& p) {
  const test::Copier<Ints<Object>> copier{p};
  test::fill_and_drain<dynamic>(p, copier.in, copier.out);
}

/// Turns tiles into blocks and back, as the memory tiles of a matrix product do.
void blocked(Program& p) {
  using Tile = Array<std::int32_t, 64, 32>;
  const auto blocks = TensorAccessPattern<Tile>{}.tile({4, 4});
  ObjectFifo<Tile> in{p, "in"};
  auto between = in.cons().forward("between").to_stream(blocks);
  test::fill_and_drain<dynamic>(p, in, between.cons().from_stream(blocks).forward("out"));
}

/// Every core takes a share of each object of its column, and stirs each word `Rounds` times.
template <int Object, int Rounds>
void every_core(Program& p) {
  using Piece = Ints<Object>;
  using Whole = Ints<Target::core_rows * Object>;
  const Kernel<const Piece, Piece, int, int> stir{"stir", source_text(R"(
    extern "C" void stir(const int* __restrict x, int* __restrict y, int count, int rounds) {
      for (int i = 0; i < count; ++i) y[i] = x[i];
      for (int round = 0; round < rounds; ++round)
        for (int i = 0; i < count; ++i) y[i] ^= x[i] + round / 2;
    })")};
  const auto body = [&](Core&, auto from, auto to) {
    const auto x = from.acquire();
    stir(x, to.acquire(), Object, Rounds);
    from.release();
    to.release();
  };
  static_assert(Rounds % 2 == 0, "each two rounds cancel, so that the result is a copy");
  const int columns = p.target().columns;
  auto ins = object_fifos<Whole>(p, "in", columns), outs = object_fifos<Whole>(p, "out", columns);
  for (int col = 0; col < columns; ++col) {
    auto parts = ins[col].cons().template split<Piece>(), results = outs[col].prod().template join<Piece>();
    for (int row = 0; row < Target::core_rows; ++row)
      Worker{p, {"stir", Target::core_rows * col + row}, body, parts[row].cons(), results[row].prod()};
  }
  using Rows = Array<std::int32_t, dynamic, Whole::size>;
  Runtime{p, [&](In<Rows> a, Out<Rows> c) {
            for (int col = 0; col < columns; ++col) {
              ins[col].fill(a, a.pattern().split(0, columns).at(1, col));
              outs[col].drain(c, c.pattern().split(0, columns).at(1, col));
            }
          }};
}

struct Copy {
  LoadedDesign run;
  Tensor<std::int32_t> from, to;

  Copy(const Device& on, Design design, std::int64_t words)
      : run(on.load(compile(on.target(), design))),
        from(random<std::int32_t>(on, words, 1e9F)),
        to(random<std::int32_t>(on, words)) {}

  void operator()() { run(from, to); }
  [[nodiscard]] bool right() const { return std::ranges::equal(from, to); }
};

/// With `each`, the row shows the time for that many words.
void add_copy(const std::string& name, Design design, std::int64_t words, const Goal& goal = {}, int each = 0) {
  add("call/" + name, goal, [=](Row& row) {
    Copy copy{device(0), design, words};
    row.moves(8 * words);
    if (each > 0) row.repeats(words / each);
    row.time([&] { copy(); });
    row.check(copy.right());
  });
}

/// `measure(row, copy)` uses other means than a call on tensors, and says whether the copy is right.
void add_means(const std::string& name, bool (*measure)(Row&, Copy&)) {
  for (const auto& [size, words] : {std::pair{"/1KiB", kib}, {"/16MiB", 16 * mib}}) {
    add("call/" + name + size, {.seconds = words == kib && name != "start" ? 5e-6 : 0}, [=, words = words](Row& row) {
      Copy copy{device(0), core<kib>, words};
      row.moves(8 * words);
      row.check(measure(row, copy));
    });
  }
}

template <int Order>
bool with_matrices(Row& row, Copy& copy) {
  using Matrix = Eigen::Matrix<std::int32_t, Eigen::Dynamic, Eigen::Dynamic, Order>;
  const auto side = std::lround(std::sqrt(copy.from.size()));
  const Matrix from = Eigen::Map<Matrix>{copy.from.data(), side, side};
  Matrix to = Matrix::Ones(side, side);
  row.time([&] { copy.run(from, to); });
  return to == from;
}

void add_arguments() {
  add_means("tensor", [](Row& row, Copy& copy) { return row.time([&] { copy(); }), copy.right(); });
  add_means("vector", [](Row& row, Copy& copy) {
    const std::vector<std::int32_t> from(copy.from.begin(), copy.from.end());
    std::vector<std::int32_t> to(from.size(), 1);
    row.time([&] { copy.run(from, to); });
    return to == from;
  });
  add_means("eigen_row_major", with_matrices<Eigen::RowMajor>);
  add_means("eigen_column_major", with_matrices<Eigen::ColMajor>);
  add_means("start", [](Row& row, Copy& copy) {
    row.time([&] { copy.run.start(copy.from, copy.to).wait(); });
    return copy.right();
  });
  add("call/batch_of_16/1KiB", {}, [](Row& row) {
    Copy copy{device(0), core<kib>, kib};
    CallBatch batch;
    for (int call = 0; call < 16; ++call) batch.add(copy.run, copy.from, copy.to);
    row.repeats(16);
    row.time(batch, "single calls", [&, other = random<std::int32_t>(device(0), kib)]() mutable {
      for (int call = 0; call < 16; ++call) copy.run(copy.from, other);
    });
    row.check(copy.right());
  });
}

/// One design on another simulator than the plain one of one thread.
void add_simulator(const std::string& name, Device (*open)(), Design design, std::int64_t words,
                   const Goal& goal = {}) {
  add("simulator/" + name, goal, [=](Row& row) {
    Copy copy{open(), design, words}, plain{Device::simulator(npu2, {.threads = 1}), design, words};
    row.time([&] { copy(); }, "plain, one thread", [&] { plain(); });
    row.check(copy.right());
  });
}

void add_rows() {
  add_arguments();
  add_copy("no_core/4KiB", test::no_core<kib>, 4 * kib);
  add_copy("no_core/64MiB", test::no_core<kib>, 64 * mib);
  add_copy("core/1MiB", core<4 * kib>, mib);
  add_copy("core/16MiB", core<4 * kib>, 16 * mib);
  add_copy("core/64MiB", core<4 * kib>, 64 * mib, {.speed = 0.6});
  add_copy("core/640MiB", core<4 * kib>, 640 * mib);
  add_copy("core/each_object_of_64B", core<16>, mib, {.seconds = 100e-9}, 16);
  add_copy("core/objects_of_1009_words", core<1009>, 1009 * 4099);
  add_copy("blocked_layout/4MiB", blocked, 4 * mib);
  add_copy("every_core/16MiB", every_core<kib, 0>, 16 * mib);

  const auto two_threads = [] { return Device::simulator(npu2, {.threads = 2}); };
  add_simulator("two_threads/long_kernels", two_threads, every_core<4 * kib, 64>, 16 * mib, {.speed = 1.8});
  add_simulator("two_threads/short_kernels", two_threads, every_core<kib, 8>, 16 * mib);
  add_simulator("timed", [] { return Device::timed(); }, every_core<kib, 8>, mib);
  add_simulator("guards", [] { return Device::simulator(npu2, {.guards = true}); }, every_core<kib, 8>, mib);
  add_simulator("checking", [] { return Device::simulator(npu2, {.checking = true}); }, every_core<kib, 8>, mib);
}

const Section section{2, add_rows};

}  // namespace
}  // namespace libsteel::bench
