// `evaluate`: its arguments and results, the row-wise operations, and those that move elements about.
#include "expr/host/common.hpp"

namespace libsteel::test {
namespace {

using Half = Eigen::bfloat16;

constexpr auto same = [](auto x) { return x; };

TEST_CASE("arguments may have any layout, and results follow theirs") {
  const Reals x = noise(70, 150);
  const Eigen::MatrixXf by_columns = x;
  static_assert(std::same_as<decltype(evaluate(same, x)), Reals>);
  static_assert(std::same_as<decltype(evaluate(same, by_columns.array())), Eigen::MatrixXf>);
  static_assert(std::same_as<decltype(evaluate(same, x.row(0).cast<Half>())), Eigen::MatrixX<Half>>);
  const auto check = [](const auto& given) { CHECK(agree(evaluate(same, given), given.eval())); };
  on_each_level([&] {
    check(x);
    check(by_columns);
    check(x.block(3, 5, 40, 17));
    check(by_columns.block(3, 5, 40, 17));
    check(x.col(4));
    check(by_columns.row(4));
    check(x.transpose());
    check(x.reverse());
    check(x.topRows(0));
    check(x.leftCols(0));
    check(Reals::Map(x.data(), 9, 20, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>{300, 3}));
    check(by_columns.cast<Half>());
    check(noise<std::int8_t>(40, 33, 128).transpose());
    check(noise<int>(5000, 1, 2e9));
    CHECK(agree(evaluate([](auto a) { return a - row_max(a); }, by_columns),
                Reals(x.colwise() - x.rowwise().maxCoeff())));
  });
}

TEST_CASE("plain numbers are arguments, and a function may give several results") {
  const Reals x = noise(5, 3);
  const auto [scaled, count, last] = evaluate(
      [](auto a, auto by, auto n) { return std::tuple{a * by, n * 2 + 1, cast<bfloat16>(slice_rows(a, n - 1, 1))}; }, x,
      0.5, std::size_t{5});
  CHECK(agree(scaled, Reals(x / 2)));
  CHECK(agree(count, Integers{{11}}));
  CHECK(agree(last, Rows<Half>(x.bottomRows(1).cast<Half>())));
  const auto [first, second] = evaluate([](auto a, auto) { return std::pair{a, a}; }, x, noise(2, 2));
  CHECK((agree(first, x) && agree(second, x)));
  CHECK(agree(std::get<0>(evaluate([](auto a) { return std::array{-a}; }, 2.0F)), Reals{{-2}}));
  CHECK_ERROR(evaluate(same, 1LL << 31), "the argument 2147483648 does not fit an int32");
}

/// `plain` on each pair of elements, for every way to broadcast. The largest arrays take several strips.
template <class T>
void check_binary(const auto& function, const auto& plain, double range) {
  using Out = typename decltype(evaluate(function, Rows<T>{}, Rows<T>{}))::Scalar;
  const std::pair<Index, Index> shapes[] = {{70, 67}, {1, 67}, {70, 1}, {1, 1}};
  for (const auto& left : shapes) {
    for (const auto& right : shapes) {
      const Rows<T> a = noise<T>(left.first, left.second, range), b = noise<T>(right.first, right.second, range, 1);
      const auto want = table<Out>(std::max(a.rows(), b.rows()), std::max(a.cols(), b.cols()), [&](Index i, Index j) {
        return plain(a(i % a.rows(), j % a.cols()), b(i % b.rows(), j % b.cols()));
      });
      on_each_level([&] { CHECK(agree(evaluate(function, a, b), want)); });
      CHECK(agree(evaluate(function, Eigen::MatrixX<T>(a), Eigen::MatrixX<T>(b)), want));
    }
  }
}

template <class T, class Wide>
void check_arithmetic(double range) {
  check_binary<T>([](auto a, auto b) { return a + b; }, [](Wide a, Wide b) { return a + b; }, range);
  check_binary<T>([](auto a, auto b) { return a - b; }, [](Wide a, Wide b) { return a - b; }, range);
  check_binary<T>([](auto a, auto b) { return a * b; }, [](Wide a, Wide b) { return a * b; }, range);
  check_binary<T>([](auto a, auto b) { return min(a, b); }, [](T a, T b) { return std::min(a, b); }, range);
  check_binary<T>([](auto a, auto b) { return max(a, b); }, [](T a, T b) { return std::max(a, b); }, range);
  check_binary<T>([](auto a, auto b) { return select(a < 0, b, abs(a)); },
                  [](T a, T b) { return a < 0 ? b : std::abs(a); }, range);
}

TEST_CASE("element-wise operations broadcast, and integers wrap") {
  check_arithmetic<float, float>(100);
  check_arithmetic<int, std::int64_t>(2e9);
  check_binary<float>([](auto a, auto b) { return a / b; }, std::divides{}, 100);
  const auto compare = [](auto a, auto b) {
    return (a == b) + 2 * (a != b) + 4 * (a < b) + 8 * (a <= b) + 16 * (a > 0 && b >= 0) + 32 * (a > 0 || !(b > 0));
  };
  check_binary<int>(compare, compare, 3);
  check_binary<float>([=](auto a, auto b) { return compare(round(a), round(b)); },
                      [=](float a, float b) { return compare(std::rint(a), std::rint(b)); }, 3);
}

TEST_CASE("functions are those of the C library, at special values too") {
  Reals x = noise(3, 75, 12);
  x.row(1).head(20) << 0, -0.0F, infinity, -infinity, nan, -nan, 0.5F, 1.5F, -2.5F, 88.7F, 89, -87, -104, 3e9F, -3e9F,
      3e38F, -3e38F, 1e-30F, 8388609, 127.9F;
  const auto check = [&](const auto& function, double (*plain)(double), double share) {
    const auto want = table(x.rows(), x.cols(), [&](Index i, Index j) {
      const double y = plain(x(i, j));
      return std::abs(y) > std::numeric_limits<float>::max() ? y * infinity : y;
    });
    on_each_level([&] { CHECK(agree(evaluate(function, x).template cast<float>(), want, share)); });
  };
  check([](auto a) { return exp(a); }, [](double a) { return std::exp(a); }, 1e-6);
  check([](auto a) { return tanh(a); }, [](double a) { return std::tanh(a); }, 1e-6);
  check([](auto a) { return rsqrt(a); }, [](double a) { return 1 / std::sqrt(a); }, 1e-6);
  check([](auto a) { return sqrt(a); }, [](double a) { return std::sqrt(a); }, 1e-6);
  check([](auto a) { return round(a); }, [](double a) { return std::rint(a); }, 0);
  check(expr::relu, [](double a) { return a < 0 ? 0 : a; }, 0);
  check(expr::sigmoid, [](double a) { return 1 / (1 + std::exp(-a)); }, 1e-6);
  check(expr::silu, [](double a) { return a < -1e9 ? 0 : a / (1 + std::exp(-a)); }, 1e-6);
  check(
      expr::gelu,
      [](double a) { return a < -1e9 ? 0 : a / 2 * (1 + std::tanh(0.7978845608 * (a + 0.044715 * a * a * a))); }, 1e-6);
  check([](auto a) { return cast<bfloat16>(a) + a * 0; },
        [](double a) { return static_cast<float>(Half{static_cast<float>(a)}) + a * 0; }, 0);
  check([](auto a) { return cast<int>(a); },
        [](double a) { return std::isnan(a) ? 0 : std::clamp(std::trunc(a), -0x1p31, 0x1p31); }, 0);
  check([](auto a) { return cast<std::int8_t>(a); },
        [](double a) { return std::isnan(a) ? 0 : std::clamp(std::trunc(a), -128.0, 127.0); }, 0);
  CHECK(evaluate([](auto a) { return exp(a); }, -infinity)(0) == 0);
  CHECK(std::signbit(evaluate([](auto a) { return round(a); }, -0.25F)(0)));
}

TEST_CASE("rows are reduced, at any length") {
  const auto reduced = [](auto a) { return std::tuple{row_sum(a), row_max(a), row_mean(a), argmax(a)}; };
  const auto check = [&]<class T>(const Rows<T>& x) {
    const auto [sums, largest, means, places] = evaluate(reduced, x);
    const Rows<double> wide = x.template cast<double>();
    CHECK(agree(sums, wide.rowwise().sum().eval(), 1e-5));
    CHECK(agree(largest, wide.rowwise().maxCoeff().eval()));
    CHECK(agree(means, wide.rowwise().mean().eval(), 1e-5));
    CHECK(agree(places, table<int>(x.rows(), 1, [&](Index i, Index) {
                  return std::max_element(&x(i, 0), &x(i, 0) + x.cols()) - &x(i, 0);
                })));
  };
  on_each_level([&] {
    for (const Index columns : {1, 5, 32, 100, 5000}) {
      check(Reals(noise(9, columns).array() - 2));
      check(noise<int>(9, columns, 4));
    }
    const Reals odd{
        {1, nan, infinity, nan}, {-infinity, -infinity, -infinity, -infinity}, {2, 3, -nan, 1}, {-0.0F, 0, -1, 0}};
    CHECK(agree(std::get<1>(evaluate(reduced, odd)), Reals{{nan}, {-infinity}, {nan}, {0}}));
    CHECK(agree(std::get<3>(evaluate(reduced, odd)), Integers{{1}, {0}, {2}, {0}}));
    CHECK(std::get<0>(evaluate(reduced, Integers{{INT32_MAX, 1}}))(0) == INT32_MIN);
  });
}

TEST_CASE("values are shared between runs of row-wise operations, and their strips are reused") {
  const Reals x = noise(300, 40), w = noise(40, 40), row = noise(1, 40);
  const auto function = [](auto a, auto b, auto c) {
    const auto twice = a + a, shifted = twice - row_max(twice), gain = c * c;
    (void)exp(shifted);
    const auto product = matmul(shifted * gain, b + 1);
    return std::tuple{product + twice * twice * gain, row_sum(shifted), gain};
  };
  const Reals twice = 2 * x, shifted = twice.colwise() - twice.rowwise().maxCoeff();
  const Reals gain = row.cwiseAbs2().replicate(300, 1), raised = w.array() + 1;
  const Reals want = Reals(shifted.cwiseProduct(gain)).lazyProduct(raised) + twice.cwiseAbs2().cwiseProduct(gain);
  const auto [first, second, third] = evaluate(function, x, w, row);
  CHECK(agree(first, want, 1e-5));
  CHECK(agree(second, shifted.rowwise().sum().eval(), 1e-5));
  CHECK(agree(third, gain.topRows(1)));
}

template <class Sum, class T>
Rows<T> product(const Rows<T>& a, const Rows<T>& b) {
  return table<T>(a.rows(), b.cols(), [&](Index i, Index j) {
    Sum sum = 0;
    for (Index k = 0; k < a.cols(); ++k) sum += static_cast<Sum>(a(i, k)) * b(k, j);
    return sum;
  });
}

TEST_CASE("matmul takes any sizes, and wraps on integers") {
  const auto times = [](auto a, auto b) { return matmul(a, b); };
  for (const auto& [m, k, n] : {std::tuple{1, 1, 1}, {1, 40, 30}, {30, 40, 1}, {9, 140, 270}, {3, 0, 2}, {0, 3, 2}}) {
    const Reals a = noise(m, k), b = noise(k, n, 1, 1);
    const Integers c = noise<int>(m, k, 1e6), d = noise<int>(k, n, 1e6, 1);
    const Reals reals = product<double>(a, b);
    const Integers wrapped = product<std::int64_t>(c, d);
    on_each_level([&] { CHECK((agree(evaluate(times, a, b), reals, 1e-5) && agree(evaluate(times, c, d), wrapped))); });
  }
}

TEST_CASE("arrays are sliced, joined, reshaped, transposed and numbered") {
  const auto check = []<class T>(const Rows<T>& x) {
    const auto gives = [&](const auto& function, const Rows<T>& want) { return agree(evaluate(function, x, 3), want); };
    CHECK(gives([](auto a, auto n) { return slice_rows(a, n + 1, 2 * n); }, x.middleRows(4, 6)));
    CHECK(gives([](auto a, auto) { return slice_rows(a, -2, 1); }, x.row(18)));
    CHECK(gives([](auto a, auto n) { return slice_rows(a, 20, n - 3); }, x.topRows(0)));
    CHECK(gives([](auto a, auto) { return slice_columns(a, 5, 7); }, x.middleCols(5, 7)));
    CHECK(gives([](auto a, auto) { return slice_columns(a, -3, 3); }, x.rightCols(3)));
    CHECK(gives([](auto a, auto n) { return join_rows(a, slice_rows(a, 0, n), a); },
                (Rows<T>(43, 18) << x, x.topRows(3), x).finished()));
    CHECK(gives([](auto a, auto) { return join_columns(slice_columns(a, 2, 1), a); },
                (Rows<T>(20, 19) << x.col(2), x).finished()));
    CHECK(gives([](auto a, auto) { return reshape(a, 6); }, Rows<T>::Map(x.data(), 60, 6)));
    CHECK(gives([](auto a, auto) { return reshape(a, 40); }, Rows<T>::Map(x.data(), 9, 40)));
    CHECK(gives([](auto a, auto) { return transpose(a); }, x.transpose()));
    CHECK(gives([](auto a, auto) { return transpose(slice_rows(a, 1, 1)); }, x.row(1).transpose()));
    CHECK(agree(evaluate([](auto a) { return 100 * row_index(a) + column_index(a); }, x),
                table<int>(20, 18, [](Index i, Index j) { return 100 * i + j; })));
  };
  check(noise(20, 18));
  check(noise<std::int8_t>(20, 18, 128));
}

TEST_CASE("rows are picked from arrays and from weights") {
  const Integers indices{{20}, {0}, {-1}, {21}, {20}, {9}};
  for (const Format format : all_formats) {
    const Weights weights{noise(21, 70, 9), format};
    const Reals all = weights.values();
    const Reals want = table(6, 70, [&](Index i, Index j) { return i == 2 || i == 3 ? 0 : all(indices(i), j); });
    CHECK(agree(evaluate([](auto a, auto which) { return pick_rows(a, which); }, all, indices), want));
    CHECK(agree(evaluate([&](auto which) { return pick_rows(weights, which); }, indices), want));
    CHECK(agree(evaluate([&](auto n) { return slice_rows(weights, n, 11); }, 7), all.middleRows(7, 11)));
    CHECK(agree(evaluate([&](auto a) { return join_rows(a * weights, weights); }, 2.0F),
                (Reals(42, 70) << 2 * all, all).finished()));
  }
}

TEST_CASE("arrangements that do not fit are refused") {
  const auto refusal = [](const auto& function) {
    return error_of([&] { evaluate(function, noise(4, 6), noise<int>(3, 2), 3); });
  };
  CHECK_CONTAINS(refusal([](auto x, auto, auto n) { return slice_rows(x, n, 2); }),
                 "slice_rows asks for 2 from 3 on, which an array of 4 x 6 lacks");
  CHECK_CONTAINS(refusal([](auto x, auto, auto) { return slice_rows(x, -5, 1); }), "asks for 1 from -5 on");
  CHECK_CONTAINS(refusal([](auto x, auto, auto) { return slice_columns(x, 0, -1); }), "slice_columns asks for -1");
  CHECK_CONTAINS(refusal([](auto x, auto m, auto) { return slice_rows(x, row_max(m), 1); }),
                 "needs a number that follows from integer arguments and constants alone");
  CHECK_CONTAINS(refusal([](auto x, auto m, auto) { return join_rows(x, m); }), "cannot put 3 x 2 below 4 x 6");
  CHECK_CONTAINS(refusal([](auto x, auto m, auto) { return join_columns(x, m); }), "cannot put 3 x 2 beside 4 x 6");
  CHECK_CONTAINS(refusal([](auto x, auto, auto) { return reshape(x, 5); }),
                 "cannot make rows of 5 from an array of 4 x 6");
  CHECK_CONTAINS(refusal([](auto x, auto, auto) { return reshape(x, 0); }), "cannot make rows of 0");
  CHECK_CONTAINS(refusal([](auto x, auto m, auto) { return pick_rows(x, m); }),
                 "needs a column of indices, but has 3 x 2");
  CHECK_CONTAINS(refusal([](auto x, auto, auto) { return argmax(slice_columns(x, 0, 0)); }), "at least one column");
}

}  // namespace
}  // namespace libsteel::test
