// Functions along rows, and those that move elements about, on the simulator.
#include "expr/agree.hpp"

namespace libsteel::test {
namespace {

using Half = Eigen::bfloat16;
using Byte = std::int8_t;

struct Case {
  int rows, columns;
};

TEST_CASE("rows of any number and length are normalised, with a gain and a residual") {
  for (const auto [rows, columns] :
       {Case{1, 64}, {3, 70}, {37, 576}, {200, 32}, {1100, 96}, {5, 2048}, {2, 5000}, {1, 70001}}) {
    INFO(rows, " x ", columns);
    const expr::Weights gain{noise(1, columns)};
    const auto norm = [&](auto x, auto y) {
      const auto sum = x + y, centred = sum - row_mean(sum);
      return std::pair{centred * rsqrt(row_mean(centred * centred) + 1e-5F) * gain, sum};
    };
    check_function(norm, 1e-3, noise(rows, columns), noise(rows, columns));
  }
}

TEST_CASE("rows that are no whole words come and go unchanged") {
  const auto same = [](auto x) { return x; };
  for (const auto [rows, columns] : {Case{1, 1}, {1, 7}, {9, 1}, {8, 3}, {131, 33}, {6, 2}, {3, 4099}}) {
    INFO(rows, " x ", columns);
    check_function(same, 0, noise<Half>(rows, columns));
    check_function(same, 0, noise<Byte>(rows, columns));
  }
}

TEST_CASE("a function takes more arrays than a core has streams") {
  const auto pick = [](auto a, auto b, auto c, auto d, auto row, auto column, auto number) {
    return select(a < b, c + row, d - column) + number;
  };
  for (const int rows : {2, 700})
    check_function(pick, 1e-6, noise(rows, 40), noise<Half>(rows, 40), noise(rows, 40), noise<int>(rows, 40),
                   noise(1, 40), noise(rows, 1), 0.5F);
}

TEST_CASE("slices, joins, reshapes and transposes are exact") {
  const auto shuffle = [](auto x, auto first) {
    const auto joined = join_columns(slice_columns(x, 3, 5), slice_columns(x, 16, 20), slice_columns(x, 1, 1));
    return std::tuple{join_rows(slice_rows(joined, first, 4), slice_rows(joined, -2, 2)), transpose(x), reshape(x, 9),
                      reshape(slice_columns(x, 0, 32), 64)};
  };
  check_function(shuffle, 0, noise(50, 36), 7);
  check_function(shuffle, 0, noise<Half>(6, 36), 1);
  check_function(shuffle, 0, noise<Byte>(150, 45), 100);
}

TEST_CASE("rows are picked by a number or by a column, and an index outside gives zeros") {
  const expr::Weights table = weights(300, 70, expr::Format::q8_0);
  const auto pick = [&](auto x, auto indices, auto one) {
    return std::tuple{pick_rows(table, indices), pick_rows(x, indices), pick_rows(table, one)};
  };
  Rows<int> indices = noise<int>(21, 1, 299).cwiseAbs();
  indices(3) = -1;
  indices(4) = 300;
  for (const int one : {0, 299, 300}) check_function(pick, 0, noise<Half>(300, 9), indices, one);
}

TEST_CASE("argmax finds the first of the largest, in rows of any length") {
  const auto place = [](auto x) { return argmax(x); };
  check_function(place, 0, noise<int>(40, 100, 20));
  check_function(place, 0, noise(1, 32000));
  check_function([](auto x) { return x + row_index(x) * 1000 + column_index(x); }, 0, noise<int>(300, 50));
}

TEST_CASE("rope turns both pairings, with scaled frequencies and at far positions") {
  const float factors[] = {1, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8};
  const auto turn = [&](auto x, auto position) {
    return std::tuple{
        expr::rope(x, position, {.head = 64, .base = 500000}),
        expr::rope(x, position, {.head = 32, .pairing = expr::Pairing::halves, .scale = 0.25}),
        expr::rope(x, position, {.head = 48, .pairing = expr::Pairing::halves, .factors = factors, .turned = 24})};
  };
  check_function(turn, 5e-4, noise(1, 192), 100000);
  check_function(turn, 5e-4, noise(300, 192), 5);
  check_function(turn, 5e-4, noise(7, 4032), noise<int>(7, 1, 5000));
}

}  // namespace
}  // namespace libsteel::test
