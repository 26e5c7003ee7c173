// Built once for each instruction set, with STEEL_ROUTINES as the name of its table. `Eigen` is renamed too: its code
// depends on the compiler's flags, so these builds must share none of it with each other or with a program.
#include "expr/routines/routines.hpp"

#include "expr/routines/loops.hpp"
#include "expr/routines/tiles.hpp"

#include <steel/expr/registry.hpp>

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

namespace libsteel::api::expr::detail {
namespace {

using ir::Opcode, ir::Scalar;

constexpr float infinity = std::numeric_limits<float>::infinity(), lowest = std::numeric_limits<float>::lowest();

float widened(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
std::uint16_t narrowed(float x) { return bfloat16{x}.bits; }

int truncated(float x) {
  const int inside = static_cast<int>(std::abs(x) < 0x1p31F ? x : 0);
  return x >= 0x1p31F ? INT32_MAX : x <= -0x1p31F ? INT32_MIN : inside;
}

float rounded(float x) {
  const float size = std::abs(x);
  return std::copysign(size < 0x1p23F ? (size + 0x1p23F) - 0x1p23F : size, x);
}

/// Eigen's own never reaches zero, and with AVX-512 it overflows early. A result that would be denormal is zero, as on
/// the cores.
void exponentiate(Chunk& x) {
  constexpr float least = -87.3365F, large = 80;
  Chunk y;
  for (int i = 0; i < x.size(); ++i) y[i] = (x[i] > least ? x[i] : least) - (x[i] > large ? 1.0F : 0.0F);
  y = y.exp();
  for (int i = 0; i < x.size(); ++i) {
    const float whole = y[i] * (x[i] > large ? std::numbers::e_v<float> : 1.0F);
    x[i] = x[i] >= least ? whole : x[i] < least ? 0 : x[i];
  }
}

void activate(Formula formula, Chunk& x) {
  Chunk tail = -x;
  if (formula == Formula::gelu) tail *= 1.5957691F + 0.071354816F * x.square();
  exponentiate(tail);
  if (formula == Formula::sigmoid) x.setOnes();
  for (int i = 0; i < x.size(); ++i) x[i] = (x[i] < lowest ? lowest : x[i]) / (1 + tail[i]);  // minus infinity gives 0
}

/// In lanes, whose order is the same at any address and on any processor.
float sum_of(const float* row, Index count) {
  constexpr int lanes = 32;
  using Lanes = Eigen::Array<float, lanes, 1>;
  float total = 0;
  const Index whole = count / lanes * lanes;
  if (whole > 0) {
    Lanes sums = Lanes::Map(row);
    for (Index first = lanes; first < whole; first += lanes) sums += Lanes::Map(row + first);
    const Eigen::Array4f four = sums.head<4>() + sums.segment<4>(4) + (sums.segment<4>(8) + sums.segment<4>(12)) +
                                (sums.segment<4>(16) + sums.segment<4>(20) + (sums.segment<4>(24) + sums.tail<4>()));
    total = (four[0] + four[1]) + (four[2] + four[3]);
  }
  for (Index i = whole; i < count; ++i) total += row[i];
  return total;
}

int largest_of(const int* row, Index count) {
  int most = INT32_MIN;
  for (Index i = 0; i < count; ++i) most = row[i] > most ? row[i] : most;
  return most;
}

/// NaN if there is one. It compares integers that have the order of the floats, and so needs no order among them.
float largest_of(const float* row, Index count) {
  const auto ordered = [](int bits) { return bits ^ (bits >> 31 & INT32_MAX); };
  int most = INT32_MIN, least = INT32_MAX;
  for (Index i = 0; i < count; ++i) {
    const int key = ordered(std::bit_cast<int>(row[i]));
    most = key > most ? key : most;
    least = key < least ? key : least;
  }
  return std::bit_cast<float>(ordered(least < ordered(std::bit_cast<int>(-infinity)) ? least : most));
}

template <class T>
int place_of_largest(const T* row, Index count) {
  const T most = largest_of(row, count);
  int place = 0;
  while (row[place] < most || (std::isnan(static_cast<float>(most)) && !std::isnan(static_cast<float>(row[place]))))
    ++place;
  return place;
}

/// What reals and integers have alike. Integers wrap, as `Sum`s do.
template <class T, class Sum>
void perform_common(const RowWork& work) {
  switch (work.op.code) {
    case Opcode::add:
      return zip<Sum, Sum>(work, [](Sum a, Sum b) { return a + b; });
    case Opcode::subtract:
      return zip<Sum, Sum>(work, [](Sum a, Sum b) { return a - b; });
    case Opcode::multiply:
      return zip<Sum, Sum>(work, [](Sum a, Sum b) { return a * b; });
    case Opcode::minimum:
      return zip<T, T>(work, [](T a, T b) { return b < a ? b : a; });
    case Opcode::maximum:
      return zip<T, T>(work, [](T a, T b) { return a < b ? b : a; });
    case Opcode::equal:
      return zip<T, T>(work, [](T a, T b) { return int{a == b}; });
    case Opcode::not_equal:
      return zip<T, T>(work, [](T a, T b) { return int{a != b}; });
    case Opcode::less:
      return zip<T, T>(work, [](T a, T b) { return int{a < b}; });
    case Opcode::less_equal:
      return zip<T, T>(work, [](T a, T b) { return int{a <= b}; });
    case Opcode::row_max:
      return reduce<T>(work, [](const T* row, Index count) { return largest_of(row, count); });
    default:
      return reduce<T>(work, place_of_largest<T>);
  }
}

void perform_on_reals(const RowWork& work) {
  const auto chunked = [&](const auto& function) {
    by_chunks(static_cast<const float*>(work.operands[0].data), static_cast<float*>(work.to.data),
              work.to.rows * work.to.columns, function);
  };
  switch (work.op.code) {
    case Opcode::divide:
      return zip<float, float>(work, [](float a, float b) { return a / b; });
    case Opcode::exp:
      return chunked([](Chunk& x) { exponentiate(x); });
    case Opcode::tanh:
      return chunked([](Chunk& x) { x = x.tanh(); });
    case Opcode::rsqrt:
      return zip<float>(work, [](float x) { return 1 / std::sqrt(x); });
    case Opcode::round:
      return zip<float>(work, [](float x) { return rounded(x); });
    case Opcode::formula:
      if (const auto formula = static_cast<Formula>(work.op.formula()); formula != Formula::relu)
        return chunked([formula](Chunk& x) { activate(formula, x); });
      return zip<float>(work, [](float x) { return x <= 0 ? 0 : x; });
    case Opcode::cast:
      if (work.op.type == Scalar::bf16) return zip<float>(work, [](float x) { return widened(narrowed(x)); });
      return zip<float>(work, [](float x) { return truncated(x); });
    case Opcode::row_sum:
      return reduce<float>(work, sum_of);
    case Opcode::row_mean:
      return reduce<float>(work, [](const float* row, Index n) { return sum_of(row, n) / static_cast<float>(n); });
    default:
      return perform_common<float, float>(work);
  }
}

void perform(const RowWork& work) {
  if (work.to.rows == 0 || work.to.columns == 0) return;
  if (work.on_reals) return perform_on_reals(work);
  switch (work.op.code) {
    case Opcode::select:
      if (work.op.type == Scalar::f32)
        return zip<int, float, float>(work, [](int holds, float a, float b) { return holds != 0 ? a : b; });
      return zip<int, int, int>(work, [](int holds, int a, int b) { return holds != 0 ? a : b; });
    case Opcode::bit_and:
      return zip<int, int>(work, [](int a, int b) { return a & b; });
    case Opcode::bit_or:
      return zip<int, int>(work, [](int a, int b) { return a | b; });
    case Opcode::cast:
      return zip<int>(work, [](int x) { return static_cast<float>(x); });
    case Opcode::row_sum:
      return reduce<unsigned>(work, [](const unsigned* row, Index n) { return std::accumulate(row, row + n, 0U); });
    default:
      return perform_common<int, unsigned>(work);
  }
}

void load(Scalar type, const void* from, Steps steps, const Rows<void>& to) {
  const auto as = [&]<class From, class To>(To (*)(From), const auto& convert) {
    copy(static_cast<const From*>(from), steps, static_cast<To*>(to.data), {to.stride, 1}, to.rows, to.columns,
         convert);
  };
  const auto by = [&](const auto& convert) { as(+convert, convert); };
  if (type == Scalar::f32) by([](float x) { return x; });
  if (type == Scalar::bf16) by([](std::uint16_t x) { return widened(x); });
  if (type == Scalar::i32) by([](int x) { return x; });
  if (type == Scalar::i8) by([](std::int8_t x) { return int{x}; });
}

void store(Scalar type, const Rows<const void>& from, void* to, Steps steps) {
  const auto as = [&]<class From, class To>(To (*)(From), const auto& convert) {
    copy(static_cast<const From*>(from.data), {from.stride, 1}, static_cast<To*>(to), steps, from.rows, from.columns,
         convert);
  };
  const auto by = [&](const auto& convert) { as(+convert, convert); };
  if (type == Scalar::f32) by([](float x) { return x; });
  if (type == Scalar::bf16) by([](float x) { return narrowed(x); });
  if (type == Scalar::i32) by([](int x) { return x; });
  if (type == Scalar::i8) by([](int x) { return static_cast<std::int8_t>(x); });
}

template <class T>
auto matrix(const Rows<T>& rows) {
  using Plain = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>, 0, Eigen::OuterStride<>>(
      rows.data, rows.rows, rows.columns, rows.stride);
}

void multiply(const Rows<const float>& a, const Rows<const float>& b, const Rows<float>& to) {
  matrix(to).noalias() = matrix(a) * matrix(b);
}

void multiply_transposed(const Rows<const float>& a, const Rows<const float>& b, const Rows<float>& to) {
  matrix(to).noalias() = matrix(a) * matrix(b).transpose();
}

/// Eigen's kernel would overflow signed numbers, and has no vectors of unsigned ones.
void multiply_integers(const Rows<const int>& a, const Rows<const int>& b, const Rows<int>& to) {
  constexpr Index depth = 128, width = 256;  // of a block of `b`, which stays in the cache
  for (Index row = 0; row < to.rows; ++row) std::fill_n(to.data + row * to.stride, to.columns, 0);
  for (Index left = 0; left < to.columns; left += width) {
    const Index count = std::min(width, to.columns - left);
    for (Index top = 0; top < b.rows; top += depth) {
      for (Index row = 0; row < to.rows; ++row) {
        auto* __restrict const sums = reinterpret_cast<unsigned*>(to.data + row * to.stride + left);
        for (Index k = top; k < std::min(top + depth, b.rows); ++k) {
          const unsigned factor = a.data[row * a.stride + k];
          for (Index i = 0; i < count; ++i) sums[i] += factor * b.data[k * b.stride + left + i];
        }
      }
    }
  }
}

void add_products(const float* a, const float* b, float* __restrict sums, Index count) {
  for (Index i = 0; i < count; ++i) sums[i] += a[i] * b[i];
}

void soften(float* __restrict scores, Index count, float scale, const float* mask) {
  if (mask == nullptr) {
    for (Index i = 0; i < count; ++i) scores[i] *= scale;
  } else {
    for (Index i = 0; i < count; ++i) scores[i] = mask[i] == -infinity ? -infinity : scores[i] * scale + mask[i];
  }
  const float most = count > 0 ? largest_of(scores, count) : -infinity;
  if (most == -infinity) return (void)std::fill_n(scores, count, 0.0F);
  by_chunks(scores, scores, count, [most](Chunk& x) { exponentiate(x -= most); });
  const float share = 1 / sum_of(scores, count);
  for (Index i = 0; i < count; ++i) scores[i] *= share;
}

}  // namespace

constinit const Routines STEEL_ROUTINES{perform,           load,         store,  multiply,   multiply_transposed,
                                        multiply_integers, add_products, soften, decode_tile};

}  // namespace libsteel::api::expr::detail
