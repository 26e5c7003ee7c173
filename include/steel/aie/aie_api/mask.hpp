// aie::mask, the comparisons that make one, and select.
#pragma once

#include <tuple>

#include "arithmetic.hpp"

namespace aie {

template <unsigned N>
class mask {
  static_assert(detail::power_of_two(N), "an aie::mask holds a power of two of lanes");

 public:
  static constexpr unsigned size() { return N; }

  mask() = default;
  STEEL_AIE_FLAT explicit mask(bool value) : lanes(detail::splat<N>(static_cast<int8>(value ? -1 : 0))) {}
  STEEL_AIE_FLAT explicit mask(const detail::Lanes<int8, N>& value) : lanes(value) {}

  /// Bit 0 of the first word is lane 0.
  template <class... More>
  STEEL_AIE_FLAT static mask from_uint32(unsigned first, More... more) {
    return from_words<uint32>({first, static_cast<uint32>(more)...});
  }
  template <class... More>
  static mask from_uint64(uint64_t first, More... more) {
    return from_words<uint64_t>({first, static_cast<uint64_t>(more)...});
  }
  [[nodiscard]] unsigned to_uint32(unsigned word = 0) const { return to_word<uint32>(word); }
  [[nodiscard]] uint64_t to_uint64(unsigned word = 0) const { return to_word<uint64_t>(word); }

  [[nodiscard]] bool test(unsigned lane) const { return detail::lane_at(lanes, checked(lane)) != 0; }
  void set(unsigned lane) { detail::set_lane(lanes, checked(lane), -1); }
  void clear(unsigned lane) { detail::set_lane(lanes, checked(lane), 0); }

  [[nodiscard]] unsigned count() const {
    unsigned total = 0;
    for (unsigned word = 0; word * 32 < N; ++word) total += __builtin_popcount(to_uint32(word));
    return total;
  }
  [[nodiscard]] bool full() const { return (~*this).empty(); }
  [[nodiscard]] STEEL_AIE_FLAT bool empty() const {
    const auto none = [](const auto& bytes) STEEL_AIE_FLAT {
      uint64_t words[(N + 7) / 8] = {}, any = 0;
      __builtin_memcpy(words, &bytes, N);
      for (const uint64_t word : words) any |= word;
      return any == 0;
    };
    return detail::issue<detail::Instruction::to_word, 1>(none, lanes);
  }

  STEEL_AIE_FLAT mask operator&(const mask& other) const { return combine(detail::And{}, other); }
  STEEL_AIE_FLAT mask operator|(const mask& other) const { return combine(detail::Or{}, other); }
  STEEL_AIE_FLAT mask operator~() const { return combine(detail::Xor{}, mask(true)); }
  STEEL_AIE_FLAT mask& operator&=(const mask& other) { return *this = *this & other; }
  STEEL_AIE_FLAT mask& operator|=(const mask& other) { return *this = *this | other; }
  mask operator<<(unsigned by) const { return mask(detail::window(mask().lanes, lanes, by < N ? N - by : 0)); }
  mask operator>>(unsigned by) const { return mask(detail::window(lanes, mask().lanes, by < N ? by : N)); }
  bool operator==(const mask& other) const { return combine(detail::Xor{}, other).empty(); }

  /// A byte of all ones or all zeros for each lane, which is what the host compares into and selects by.
  detail::Lanes<int8, N> lanes{};

 private:
  struct ByteOfBit {
    constexpr unsigned operator()(unsigned bit) const { return bit / 8; }
  };

  static unsigned checked(unsigned lane) {
    detail::check_index("a mask's lane", lane, N);
    return lane;
  }
  template <class F>
  [[nodiscard]] STEEL_AIE_FLAT mask combine(F f, const mask& other) const {
    return mask(detail::map<int8>(f, lanes, other.lanes));
  }
  template <class Word, size_t Count>
  STEEL_AIE_FLAT static mask from_words(const Word (&words)[Count]) {
    constexpr unsigned bits = 8 * sizeof(Word);
    static_assert(Count == (N + bits - 1) / bits, "a mask is made from exactly the words that hold its lanes");
    // A byte goes to eight lanes, and each keeps its own bit.
    using namespace detail;
    auto all = splat<(sizeof words < 16 ? 16 / sizeof(Word) : Count)>(words[0]);
    for (unsigned i = 1; i < Count; ++i) set_lane(all, i, words[i]);
    const auto own = slice<N, 0>(view<uint8>(splat<(N < 16 ? 2 : N / 8)>(uint64_t{0x8040201008040201})));
    const auto kept = [](auto byte, auto bit) STEEL_AIE_FLAT { return (byte & bit) == bit; };
    return mask(map<int8>(kept, permute<N, ByteOfBit>(view<uint8>(all)), own));
  }
  template <class Word>
  [[nodiscard]] Word to_word(unsigned index) const {
    constexpr unsigned bits = N < 8 * sizeof(Word) ? N : 8 * sizeof(Word);
    const auto gather = [](const auto& bytes, unsigned first) {
      Word word = 0;
      for (unsigned i = 0; i < bits; ++i) word |= Word{detail::lane_at(bytes, first + i) != 0} << i;
      return word;
    };
    return detail::issue<detail::Instruction::to_word, 1>(gather, lanes, checked(index * bits));
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_COMPARISON(name, Functor)                                                              \
  template <class A, class B>                                                                            \
    requires detail::AlikeNumbers<A, B>                                                                  \
  STEEL_AIE_INLINE auto name(const A& left, const B& right) {                                            \
    using namespace detail;                                                                              \
    using V = VectorOf<A, B>;                                                                            \
    const auto compare = [](const V& a, const V& b) STEEL_AIE_FLAT {                                     \
      return convert<int8>(map<Signed<sizeof(values(a)) / V::size()>>(Functor{}, values(a), values(b))); \
    };                                                                                                   \
    constexpr Instruction kind =                                                                         \
        OneOf<typename V::value_type, float> ? Instruction::order_floats : Instruction::to_word;         \
    return mask<V::size()>(issue<kind, V::bytes()>(compare, spread<V>(left), spread<V>(right)));         \
  }
STEEL_AIE_COMPARISON(lt, Less)
STEEL_AIE_COMPARISON(le, AtMost)
STEEL_AIE_COMPARISON(gt, Greater)
STEEL_AIE_COMPARISON(ge, AtLeast)
STEEL_AIE_COMPARISON(eq, Equal)
STEEL_AIE_COMPARISON(neq, Unequal)
#undef STEEL_AIE_COMPARISON
// NOLINTEND(bugprone-macro-parentheses)

template <class A, class B>
  requires detail::AlikeNumbers<A, B>
bool equal(const A& a, const B& b) {
  return aie::eq(a, b).full();
}
template <class A, class B>
  requires detail::AlikeNumbers<A, B>
bool not_equal(const A& a, const B& b) {
  return !aie::equal(a, b);
}

/// The extreme, and the lanes in which it is `b`'s.
template <detail::Number T, unsigned N>
STEEL_AIE_INLINE std::tuple<vector<T, N>, mask<N>> max_cmp(const vector<T, N>& a, const vector<T, N>& b) {
  return {aie::max(a, b), aie::lt(a, b)};
}
template <detail::Number T, unsigned N>
STEEL_AIE_INLINE std::tuple<vector<T, N>, mask<N>> min_cmp(const vector<T, N>& a, const vector<T, N>& b) {
  return {aie::min(a, b), aie::ge(a, b)};
}

/// `b` where the mask is set, and `a` elsewhere.
template <class A, class B, unsigned N>
  requires((detail::AlikeNumbers<A, B> && detail::VectorOf<A, B>::size() == N) ||
           (Elem<A> && detail::OneOf<detail::Scalar<A>, detail::Scalar<B>>))
STEEL_AIE_INLINE auto select(const A& a, const B& b, const mask<N>& chosen) {
  using namespace detail;
  using V = decltype(spread<mask<N>>(a));
  using T = typename V::value_type;
  const auto choose = [](const auto& first, const auto& second, const auto& bytes) STEEL_AIE_FLAT {
    const auto blend = [](auto x, auto y, auto take) STEEL_AIE_FLAT { return take < 0 ? y : x; };
    return map<Lane<T>>(blend, first, second, convert<Signed<sizeof(T)>>(bytes));
  };
  return V(issue<Instruction::move, sizeof(V)>(choose, spread<V>(a).lanes, spread<V>(b).lanes, chosen.lanes));
}

}  // namespace aie
