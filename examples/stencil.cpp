// A window of three rows slides down an image of any height and smooths it. The edge rows stand in for those beyond.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

constexpr int width = 160;
using Picture = Array<std::int16_t, dynamic, width>;
using Row = Array<std::int16_t, width>;

constexpr auto design(Program& p) {
  ObjectFifo<Row> rows{p, "rows", 4}, smooth{p, "smooth"};
  Parameter<std::int32_t> height{p, "height"};

  auto body = [](Core& core, Consumer<Row> from, Producer<Row> to, Value<std::int32_t> count) {
    const auto emit = [&](Object<Row> above, Object<Row> middle, Object<Row> below) {
      auto y = to.acquire();
      for (auto i : core.loop(width)) y[i] = above[i] + 2 * middle[i] + below[i];
      to.release();
    };
    const auto top = from.acquire<2>();
    emit(top[0], top[0], top[1]);
    for (auto row : core.loop(count - 2)) {
      const auto window = from.acquire<3>();  // two of them are held already
      emit(window[0], window[1], window[2]);
      from.release();
    }
    const auto bottom = from.acquire<2>();
    emit(bottom[0], bottom[1], bottom[1]);
    from.release(2);
  };
  Worker{p, "smooth", body, rows.cons(), smooth.prod(), height};

  return Runtime{p, [&](Sequence& host, In<Picture> x, Out<Picture> y) {
                   host.require(x.extent(0) >= 2, "the image needs at least two rows");
                   height.set(x.extent(0));
                   rows.fill(x);
                   smooth.drain(y);
                 }};
}

int main() {
  using Matrix = Eigen::MatrixX<std::int16_t>;
  const auto run = Device::open().load(compile<design, npu1, npu2>());
  bool right = true;
  for (const int height : {2, 75}) {
    const Matrix x = Matrix::Random(height, width) / 8;
    Matrix y(height, width), padded(height + 2, width);
    run(x, y);
    padded << x.row(0), x, x.row(height - 1);
    right = right && y == padded.topRows(height) + 2 * x + padded.bottomRows(height);
  }
  return verdict("stencil", right);
}
