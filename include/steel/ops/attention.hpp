#pragma once

#include <steel/ops/attention_design.hpp>
#include <steel/ops/matrix_arguments.hpp>
#include <steel/ops/operator.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace libsteel::api::ops {

struct AttentionOptions {
  int heads = 1;
  int kv_heads = heads;             ///< each serves `heads / kv_heads` neighbouring heads
  bool causal = false;              ///< the last query sees all keys, and each earlier one a key fewer
  std::optional<float> scale = {};  ///< of the scores; by default 1 / sqrt(head size)
};

/// `attention(q, k, v, out, options)` sets each head of out to softmax(scale q k') v. A row is a token, with its heads
/// side by side. Heads may have any size up to `HeadSize`. A query that sees no key gives zeros.
template <int HeadSize = 128>
class Attention : public Operator<Attention<HeadSize>> {
  using Design = detail::AttentionDesign<HeadSize>;

 public:
  static constexpr std::string_view name = "attention";

  /// Adds it to a design, as the sequence of that name. A lane has 4 cores, 2 fills and a drain.
  static constexpr auto part(Program& p, const Name& sequence, int lanes) { return Design::record(p, sequence, lanes); }
  static constexpr auto design(Program& p) { return part(p, "main", p.target().columns); }

  using Operator<Attention>::Operator;

  /// The keys and values of the tokens so far, in the device's memory.
  class Cache {
   public:
    Cache(const Device& device, int kv_heads, std::int64_t head_size, std::int64_t capacity)
        : device_(device),
          pairs_(allocate(device, kv_heads, head_size, capacity)),
          head_size_(head_size),
          capacity_(capacity) {}
    Cache(Cache&&) noexcept = default;
    Cache& operator=(Cache&&) noexcept = default;

    [[nodiscard]] std::int64_t size() const { return size_; }

    /// Adds a token for each row.
    template <host::CallArgument K, host::CallArgument V>
    void append(K&& keys, V&& values) {
      detail::with_arguments(device_, [&](const auto&... given) { add(given...); }, keys, values);
    }

   private:
    friend Attention;

    static Tensor<bfloat16> allocate(const Device& device, int kv_heads, std::int64_t head_size,
                                     std::int64_t capacity) {
      if (kv_heads < 1) base::throw_error(name, " needs at least one head, not ", kv_heads);
      if (head_size < 1 || head_size > HeadSize)
        base::throw_error(name, " was built for heads of 1 to ", HeadSize, " elements, not ", head_size);
      if (capacity < 0 || capacity > 1 << 30) base::throw_error(name, " takes up to 2^30 keys, not ", capacity);
      return device.tensor<bfloat16>(
          {kv_heads, detail::round_up(base::larger<std::int64_t>(capacity, 1), Design::step_keys), 2 * HeadSize});
    }

    void add(const host::Argument& given_keys, const host::Argument& given_values) {
      const std::int64_t heads = pairs_.extent(0);
      const detail::Matrix keys = tokens("k", given_keys, heads * head_size_);
      const detail::Matrix values = detail::input<bfloat16>(name, "v", given_values, keys.shape());
      if (keys.rows() > capacity_ - size_)
        base::throw_error(name, " has a cache for ", capacity_, " tokens, too few for ", size_ + keys.rows());
      const host::Shape shape{heads, keys.rows(), head_size_};
      for (std::int64_t offset = size_ * 2 * HeadSize; const detail::Matrix& from : {keys, values}) {
        device_.copy(detail::view(from.argument, 0, shape,
                                  {head_size_ * from.column_stride(), from.row_stride(), from.column_stride()}),
                     detail::view(host::row_major(pairs_.data(), pairs_.shape()), offset, shape, {}));
        offset += HeadSize;
      }
      size_ += keys.rows();
    }

    Device device_;
    Tensor<bfloat16> pairs_;
    std::int64_t head_size_, capacity_, size_ = 0;
  };

  template <host::CallArgument Q, host::CallArgument K, host::CallArgument V, host::CallArgument O>
  void operator()(Q&& q, K&& k, V&& v, O&& out, const AttentionOptions& options = {}) const {
    detail::with_arguments(
        this->device(),
        [&](const host::Argument& given_keys) {
          const detail::Matrix keys = tokens("k", given_keys);
          if (options.kv_heads < 1 || keys.columns() % options.kv_heads != 0)
            base::throw_error(name, " cannot cut the ", keys.columns(), " columns of k into ", options.kv_heads,
                              " heads");
          Cache cache{this->device(), options.kv_heads, keys.columns() / options.kv_heads, keys.rows()};
          cache.append(given_keys, v);
          (*this)(q, cache, out, options);
        },
        k);
  }

  /// The cache decides `kv_heads`.
  template <host::CallArgument Q, host::CallArgument O>
  void operator()(Q&& q, const Cache& cache, O&& out, const AttentionOptions& options = {}) const {
    detail::with_arguments(
        this->device(), [&](const auto& from, const auto& to) { call(from, cache, to, options); }, q, out);
  }

 private:
  /// A vector is one token.
  static detail::Matrix tokens(std::string_view what, const host::Argument& given, std::int64_t width = -1) {
    detail::Matrix matrix = detail::input<bfloat16>(name, what, given);
    if (given.shape.rank == 1) matrix = matrix.transposed();
    if (width >= 0 && matrix.columns() != width)
      base::throw_error(name, " needs ", width, " columns in ", what, ", not ", matrix.columns());
    return matrix;
  }

  void call(const host::Argument& given_q, const Cache& cache, const host::Argument& given_out,
            const AttentionOptions& options) const {
    const std::int64_t kv_heads = cache.pairs_.extent(0), group = options.heads / kv_heads, size = cache.head_size_;
    if (group < 1 || group * kv_heads != options.heads)
      base::throw_error(name, " cannot share ", kv_heads, " heads of keys evenly among ", options.heads, " of queries");
    const detail::Matrix q = tokens("q", given_q, options.heads * size);
    const detail::Matrix out = detail::output<bfloat16>(name, "out", given_out, q.shape());
    if (q.rows() == 0) return;

    const host::Shape shape{kv_heads, q.rows(), group, size};
    const host::Shape padded{kv_heads, detail::round_up(q.rows() * group, Design::block), HeadSize};
    const auto by_token = [&](const detail::Matrix& matrix) {
      const std::int64_t step = matrix.column_stride();
      return detail::view(matrix.argument, 0, shape, {group * size * step, matrix.row_stride(), size * step, step});
    };
    const auto by_head = [&](const host::Argument& heads) {
      return detail::view(heads, 0, shape, {padded.extents[1] * HeadSize, group * HeadSize, HeadSize, 1});
    };
    detail::Scratch::Lease memory = this->scratch();
    const host::Argument queries = memory.zeros<bfloat16>(padded), results = memory.next<bfloat16>(padded);
    this->device().copy(by_token(q), by_head(queries));
    this->loaded()(queries, cache.pairs_, results, q.rows() * group, group, cache.size(),
                   options.causal ? cache.size() - q.rows() + 1 : cache.size(),
                   options.scale.value_or(1 / __builtin_sqrtf(static_cast<float>(size))));
    detail::deliver(this->device(), by_head(results), by_token(out));
  }
};

}  // namespace libsteel::api::ops
