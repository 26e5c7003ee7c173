// npu2's block floating point vectors, and the streams that move them to and from memory.
#pragma once

#include "../steel_aie/blocks.hpp"
#include "accum.hpp"

#if __AIE_ARCH__ == 21

struct bfp16ebs8;

namespace aie {

template <detail::OneOf<bfp16ebs8> T, unsigned N>
  requires(N == 64)
class block_vector {
 public:
  using value_type = T;

  static constexpr unsigned size() { return N; }
  /// In memory each block is its exponent and then its mantissas.
  static constexpr unsigned memory_bytes() { return N + N / detail::block_size; }

  STEEL_AIE_FLAT static block_vector encode(const accum<accfloat, N>& acc) {
    return {detail::encode_blocks(acc.lanes)};
  }
  [[nodiscard]] STEEL_AIE_FLAT detail::Lanes<float, N> decode() const { return detail::decode_blocks(blocks); }

  detail::Blocks<N> blocks{};
};

template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class block_vector_input_buffer_stream {
 public:
  using vector_type = block_vector<T, N>;

  block_vector_input_buffer_stream(const T* from) : at_(reinterpret_cast<const uint8*>(from)) {}

  /// Skips `vectors` from where the stream stands.
  void seek(int vectors) { at_ += vectors * static_cast<int>(vector_type::memory_bytes()); }

  STEEL_AIE_FLAT vector_type pop() {
    using namespace detail;
    const auto sort = [](const auto& head, uint64_t tail) STEEL_AIE_FLAT {
      uint8 bytes[vector_type::memory_bytes()];
      store(bytes, head);
      __builtin_memcpy(bytes + N, &tail, sizeof tail);
      Lanes<uint64_t, N / block_size> mantissas{}, exponents{};
      for (unsigned i = 0; i < N / block_size; ++i) {
        const uint8* const block = bytes + i * (1 + block_size);
        set_lane(exponents, i, block[0] * 0x0101010101010101U);
        set_lane(mantissas, i, __builtin_bit_cast(uint64_t, load<uint8, block_size>(block + 1)));
      }
      return Blocks<N>{view<int8>(mantissas), view<uint8>(exponents)};
    };
    const uint8* const from = at_;
    seek(1);
    return {issue<Instruction::regroup, N>(sort, load<uint8, N>(from),
                                           __builtin_bit_cast(uint64_t, load<uint8, 8>(from + N)))};
  }
  STEEL_AIE_FLAT vector_type pop_seek(int vectors) {
    const vector_type v = pop();
    seek(vectors);
    return v;
  }
  STEEL_AIE_FLAT block_vector_input_buffer_stream& operator>>(vector_type& v) {
    v = pop();
    return *this;
  }

 private:
  const uint8* at_;
};

template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class block_vector_output_buffer_stream {
 public:
  using vector_type = block_vector<T, N>;

  block_vector_output_buffer_stream(T* to) : at_(reinterpret_cast<uint8*>(to)) {}

  void seek(int vectors) { at_ += vectors * static_cast<int>(vector_type::memory_bytes()); }

  void push(const vector_type& v) {
    using namespace detail;
    const auto interleave = [](const Blocks<N>& blocks) STEEL_AIE_FLAT {
      uint8 bytes[2 * N] = {};
      for (unsigned i = 0; i < N / block_size; ++i) {
        uint8* const block = bytes + i * (1 + block_size);
        block[0] = lane_at(blocks.exponents, i * block_size);
        const uint64_t mantissas = lane_at(view<uint64_t>(blocks.mantissas), i);
        __builtin_memcpy(block + 1, &mantissas, block_size);
      }
      return load<uint8, 2 * N>(bytes);
    };
    const auto bytes = issue<Instruction::regroup, N>(interleave, v.blocks);
    store(at_, low(bytes));
    store(at_ + N, slice<N / block_size, N>(bytes));
    seek(1);
  }
  block_vector_output_buffer_stream& operator<<(const vector_type& v) {
    push(v);
    return *this;
  }

 private:
  uint8* at_;
};

}  // namespace aie

/// As they lie in memory.
struct v64bfp16ebs8 {
  uint8 bytes[72];
};
struct v128bfp16ebs8 {
  v64bfp16ebs8 halves[2];
};

/// Only a name for the format: a pointer to one steps by bytes.
struct bfp16ebs8 {
  template <unsigned N>
  using Vector = aie::block_vector<bfp16ebs8, N>;
};

template <unsigned N>
STEEL_AIE_INLINE steel_aie::Raw<accfloat, N> mac_8x8_8x8T(const aie::block_vector<bfp16ebs8, N>& a,
                                                          const aie::block_vector<bfp16ebs8, N>& b,
                                                          const steel_aie::Same<steel_aie::Raw<accfloat, N>>& sum) {
  using namespace steel_aie;
  const auto add = [](const auto& sums, const auto& x, const auto& y) STEEL_AIE_FLAT {
    return multiply_decoded<8>(sums, decode_blocks(x), permute<64, Transposed<8, 8>>(decode_blocks(y)));
  };
  return Raw<accfloat, N>(issue<Instruction::matrix_blocks, 8 * N>(add, sum.lanes, a.blocks, b.blocks));
}
template <unsigned N>
STEEL_AIE_INLINE steel_aie::Raw<accfloat, N> mul_8x8_8x8T(const aie::block_vector<bfp16ebs8, N>& a,
                                                          const aie::block_vector<bfp16ebs8, N>& b) {
  return mac_8x8_8x8T(a, b, {});
}

#endif
