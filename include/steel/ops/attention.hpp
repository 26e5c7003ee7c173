#pragma once

#include <steel/ops/attention_design.hpp>
#include <steel/ops/bands.hpp>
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
      check(kv_heads, head_size, capacity);
      return device.tensor<bfloat16>({kv_heads, padded_keys(capacity), 2 * HeadSize});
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
    detail::with_arguments(this->device(), [&](const auto&... given) { call(given..., options); }, q, k, v, out);
  }

  /// The cache decides `kv_heads`.
  template <host::CallArgument Q, host::CallArgument O>
  void operator()(Q&& q, const Cache& cache, O&& out, const AttentionOptions& options = {}) const {
    detail::with_arguments(
        this->device(), [&](const auto& from, const auto& to) { call(from, cache, to, options); }, q, out);
  }

 private:
  static void check(int kv_heads, std::int64_t head_size, std::int64_t keys) {
    if (kv_heads < 1) base::throw_error(name, " needs at least one head, not ", kv_heads);
    if (head_size < 1 || head_size > HeadSize)
      base::throw_error(name, " was built for heads of 1 to ", HeadSize, " elements, not ", head_size);
    if (keys < 0 || keys > 1 << 30) base::throw_error(name, " takes up to 2^30 keys, not ", keys);
  }
  static std::int64_t padded_keys(std::int64_t keys) { return detail::Cut{keys, Design::step_keys}.band; }

  /// The heads of keys, the query heads that each serves, and the elements of one.
  struct Heads {
    std::int64_t count, group, size;

    [[nodiscard]] detail::Band query_columns(detail::Band heads) const {
      return {heads.first * group * size, heads.count * group * size};
    }
  };
  static Heads heads_of(std::int64_t kv_heads, std::int64_t size, const AttentionOptions& options) {
    const std::int64_t group = options.heads / kv_heads;
    if (group < 1 || group * kv_heads != options.heads)
      base::throw_error(name, " cannot share ", kv_heads, " heads of keys evenly among ", options.heads, " of queries");
    return {kv_heads, group, size};
  }

  /// A vector is one token.
  static detail::Matrix tokens(std::string_view what, const host::Argument& given, std::int64_t width = -1) {
    detail::Matrix matrix = detail::input<bfloat16>(name, what, given);
    if (given.shape.rank == 1) matrix = matrix.transposed();
    if (width >= 0 && matrix.columns() != width)
      base::throw_error(name, " needs ", width, " columns in ", what, ", not ", matrix.columns());
    return matrix;
  }

  /// Each band of heads gets a cache of its own.
  void call(const host::Argument& given_q, const host::Argument& given_k, const host::Argument& given_v,
            const host::Argument& given_out, const AttentionOptions& options) const {
    const detail::Matrix k = tokens("k", given_k);
    if (options.kv_heads < 1 || k.columns() % options.kv_heads != 0)
      base::throw_error(name, " cannot cut the ", k.columns(), " columns of k into ", options.kv_heads, " heads");
    const std::int64_t size = k.columns() / options.kv_heads;
    check(options.kv_heads, size, k.rows());
    const detail::Matrix v = detail::input<bfloat16>(name, "v", given_v, k.shape());
    const Heads all = heads_of(options.kv_heads, size, options);
    const detail::Matrix q = tokens("q", given_q, options.heads * size);
    const detail::Matrix out = detail::output<bfloat16>(name, "out", given_out, q.shape());

    detail::Cut heads{all.count, 1};
    const bool is_cut = detail::narrow({&heads}, detail::room_for(2 * (bytes_in(k) + bytes_in(q))), [&] {
      return heads.padded() * static_cast<double>(padded_keys(k.rows())) * 2 * HeadSize * sizeof(bfloat16);
    });
    const auto preserved = [&](const detail::Matrix& m) {
      return detail::Preserved<bfloat16>{this->device(), m, out, is_cut};
    };
    const auto queries = preserved(q), keys = preserved(k), values = preserved(v);
    heads.for_each([&](detail::Band band) {
      const detail::Band own{band.first * size, band.count * size}, served = all.query_columns(band);
      Cache cache{this->device(), static_cast<int>(band.count), size, k.rows()};
      cache.add(columns_of(keys.matrix(), own).argument, columns_of(values.matrix(), own).argument);
      in_bands(columns_of(queries.matrix(), served), cache, columns_of(out, served), {band.count, all.group, size},
               options);
    });
  }

  void call(const host::Argument& given_q, const Cache& cache, const host::Argument& given_out,
            const AttentionOptions& options) const {
    const Heads all = heads_of(cache.pairs_.extent(0), cache.head_size_, options);
    const detail::Matrix q = tokens("q", given_q, options.heads * all.size);
    in_bands(q, cache, detail::output<bfloat16>(name, "out", given_out, q.shape()), all, options);
  }

  void in_bands(const detail::Matrix& q, const Cache& cache, const detail::Matrix& out, const Heads& all,
                const AttentionOptions& options) const {
    if (q.rows() == 0) return;
    detail::Cut rows{q.rows(), 1}, heads{all.count, 1};
    const bool is_cut = detail::narrow({&rows, &heads}, detail::room_for(2 * bytes_in(q)), [&] {
      return heads.padded() * detail::Cut{rows.band * all.group, Design::block}.padded() * 2 * HeadSize *
             sizeof(bfloat16);
    });
    const detail::Preserved<bfloat16> queries{this->device(), q, out, is_cut};
    const host::Argument pairs = host::row_major(cache.pairs_.data(), cache.pairs_.shape());
    const float scale = options.scale.value_or(1 / __builtin_sqrtf(static_cast<float>(all.size)));
    heads.for_each([&](detail::Band band) {
      const host::Argument own =
          detail::view(pairs, band.first * pairs.strides[0], {band.count, pairs.shape.extents[1], 2 * HeadSize}, {});
      rows.for_each([&](detail::Band part) {
        const std::int64_t reach = options.causal ? cache.size() - q.rows() + part.first + 1 : cache.size();
        attend(part_of(queries.matrix(), part, all.query_columns(band)), own,
               part_of(out, part, all.query_columns(band)), {band.count, all.group, all.size}, cache.size(), reach,
               scale);
      });
    });
  }

  /// The first query sees `reach` of the keys.
  void attend(const detail::Matrix& q, const host::Argument& pairs, const detail::Matrix& out, const Heads& all,
              std::int64_t keys, std::int64_t reach, float scale) const {
    const std::int64_t group = all.group, size = all.size;
    const host::Shape shape{all.count, q.rows(), group, size};
    const host::Shape padded{all.count, detail::round_up(q.rows() * group, Design::block), HeadSize};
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
    this->loaded()(queries, pairs, results, q.rows() * group, group, keys, reach, scale);
    detail::deliver(this->device(), by_head(results), by_token(out));
  }
};

}  // namespace libsteel::api::ops
