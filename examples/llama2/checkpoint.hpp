// A checkpoint of llama2.c: seven sizes, and then floats. Each kind of weights is given for all layers before the next.
#pragma once

#include "reader.hpp"

#include <steel/expr/weights.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace llama2 {

using steel::expr::Format, steel::expr::RealMatrix, steel::expr::Weights;

/// The file's header.
struct Sizes {
  std::int32_t width, hidden, layers, heads, kv_heads;
  std::int32_t signed_vocabulary;  ///< negative if the classifier is not the table of embeddings
  std::int32_t context;

  [[nodiscard]] int vocabulary() const { return std::abs(signed_vocabulary); }
  [[nodiscard]] int head() const { return width / heads; }
  [[nodiscard]] int kv_width() const { return kv_heads * head(); }

  [[nodiscard]] bool make_sense() const {
    return std::min({width, hidden, layers, heads, kv_heads, context}) > 0 && signed_vocabulary != 0 &&
           signed_vocabulary != INT32_MIN && width % heads == 0 && head() % 2 == 0 && heads % kv_heads == 0;
  }

  /// That follow the header. In double, which no header overflows.
  [[nodiscard]] double floats() const {
    const double rows_of_layer = 2 + 2.0 * width + 2.0 * kv_width() + 3.0 * hidden;
    return (layers * rows_of_layer + 1 + (signed_vocabulary < 0 ? 2.0 : 1.0) * vocabulary()) * width +
           1.0 * context * head();
  }
};

/// The members are in the file's order, in which they are read. The vectors have an element for each layer.
class Checkpoint {
 public:
  const Sizes sizes;
  const RealMatrix embeddings;  ///< a row for each token
  const std::vector<Weights> attention_gain, query, key, value, output, feed_gain, gate, down, up;
  const Weights last_gain, classifier;

  /// Rounds the matrices to `format`. The gains stay in float.
  Checkpoint(Reader file, Format format)
      : sizes(header(file)),
        embeddings(matrix(file, sizes.vocabulary(), sizes.width)),
        attention_gain(each_layer(file, 1, sizes.width, Format::f32)),
        query(each_layer(file, sizes.width, sizes.width, format)),
        key(each_layer(file, sizes.kv_width(), sizes.width, format)),
        value(each_layer(file, sizes.kv_width(), sizes.width, format)),
        output(each_layer(file, sizes.width, sizes.width, format)),
        feed_gain(each_layer(file, 1, sizes.width, Format::f32)),
        gate(each_layer(file, sizes.hidden, sizes.width, format)),
        down(each_layer(file, sizes.width, sizes.hidden, format)),
        up(each_layer(file, sizes.hidden, sizes.width, format)),
        last_gain(matrix(file, 1, sizes.width), Format::f32),
        classifier(read_classifier(file, format)) {}

 private:
  static Sizes header(Reader& file) {
    const auto given = file.next<Sizes>();
    if (!given.make_sense()) file.refuse("does not start with the sizes of a llama2.c checkpoint in float");
    const double wanted = given.floats() * sizeof(float);
    if (wanted > 0x1p53) file.refuse("does not start with the sizes of a model that a file could hold");
    if (static_cast<std::int64_t>(wanted) != file.bytes_left())
      file.refuse("has " + std::to_string(file.bytes_left()) + " bytes of weights, but its sizes call for " +
                  std::to_string(static_cast<std::int64_t>(wanted)));
    return given;
  }

  static RealMatrix matrix(Reader& file, int rows, int columns) {
    RealMatrix values(rows, columns);
    file.read(values.data(), values.size());
    if (!std::all_of(values.data(), values.data() + values.size(), [](float x) { return std::isfinite(x); }))
      file.refuse("holds a weight that is not a finite number");
    return values;
  }

  std::vector<Weights> each_layer(Reader& file, int rows, int columns, Format format) const {
    std::vector<Weights> all;
    all.reserve(sizes.layers);
    for (int layer = 0; layer < sizes.layers; ++layer) all.emplace_back(matrix(file, rows, columns), format);
    return all;
  }

  Weights read_classifier(Reader& file, Format format) const {
    if (sizes.signed_vocabulary > 0) return {embeddings, format};
    RealMatrix cosines_and_sines(sizes.context, sizes.head());  // `rope` makes its own
    file.read(cosines_and_sines.data(), cosines_and_sines.size());
    return {matrix(file, sizes.vocabulary(), sizes.width), format};
  }
};

}  // namespace llama2
