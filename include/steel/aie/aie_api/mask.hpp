// aie::mask, the comparisons that make one, and select.
#pragma once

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
    for (unsigned i = 0; i < N; ++i) total += test(i) ? 1 : 0;
    return total;
  }
  [[nodiscard]] bool full() const { return count() == N; }
  [[nodiscard]] STEEL_AIE_FLAT bool empty() const {
    uint64_t words[(N + 7) / 8] = {}, any = 0;
    __builtin_memcpy(words, &lanes, N);
    for (const uint64_t word : words) any |= word;
    return any == 0;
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
    constexpr unsigned bits = 8 * sizeof(Word);
    Word word = 0;
    for (unsigned i = 0; i < (N < bits ? N : bits); ++i) word |= Word{test(index * bits + i)} << i;
    return word;
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_COMPARISON(name, Functor)                                                    \
  template <class A, class B>                                                                  \
    requires detail::AlikeNumbers<A, B>                                                        \
  STEEL_AIE_INLINE auto name(const A& left, const B& right) {                                  \
    using namespace detail;                                                                    \
    using V = VectorOf<A, B>;                                                                  \
    count(&Work::arithmetic, V::bytes());                                                      \
    const auto a = values(spread<V>(left));                                                    \
    const auto b = values(spread<V>(right));                                                   \
    return mask<V::size()>(convert<int8>(map<Signed<sizeof a / V::size()>>(Functor{}, a, b))); \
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

/// `b` where the mask is set, and `a` elsewhere.
template <class A, class B, unsigned N>
  requires((detail::AlikeNumbers<A, B> && detail::VectorOf<A, B>::size() == N) ||
           (Elem<A> && detail::OneOf<detail::Scalar<A>, detail::Scalar<B>>))
STEEL_AIE_INLINE auto select(const A& a, const B& b, const mask<N>& chosen) {
  using namespace detail;
  using V = decltype(spread<mask<N>>(a));
  using T = typename V::value_type;
  const auto blend = [](auto x, auto y, auto take) STEEL_AIE_FLAT { return take < 0 ? y : x; };
  const Raw<Signed<sizeof(T)>, N> take(convert<Signed<sizeof(T)>>(chosen.lanes));
  return V(lanewise(blend, spread<V>(a), spread<V>(b), take));
}

}  // namespace aie
