#pragma once

#include <steel/compiler/analysis/lower_pattern.hpp>
#include <steel/compiler/analysis/simplify.hpp>
#include <steel/ir/design.hpp>
#include <steel/ir/graph.hpp>

#include <cstdint>

/// The descriptors with which a DMA channel goes round a ring of objects.
namespace libsteel::passes {

/// The descriptors for one visit of `words`, which together are one packet. The caller adds region and locks.
/// Nothing if the pattern pads too much, or takes more descriptors than a channel can have.
constexpr Vec<ir::Bd> descriptors_for(const ir::Pattern& words, hw::TileKind kind) {
  Vec<ir::Bd> bds;
  if (words.dims.size() == 1 && words.dims[0] == ir::Dim{words.dims[0].size, 1} &&
      words.dims[0].size <= hw::resources(kind).max_length) {
    bds.push({.words = words});  // the usual case, which needs no search
    return bds;
  }
  const Lowering lowering{words, kind};
  if (!lowering.possible() || lowering.count() > hw::resources(kind).descriptors) return bds;
  for (const ir::Dim& dim : words.dims)
    if (dim.padded() && kind != hw::TileKind::memory) return bds;
  lowering.for_each([&](const Task& task) { bds.push({.words = task.words, .continues = true}); });
  bds.back().continues = false;
  return bds;
}

/// The same for what an end does with `bytes` bytes from `offset` on: its objects in turn, each in its layout.
/// The channel goes through them `laps` times, which together make the fifo's repeats.
constexpr Vec<ir::Bd> descriptors_for(const ir::Graph& graph, int index, std::int64_t offset, std::int64_t bytes,
                                      hw::TileKind kind, int laps = 1) {
  const ir::End& end = graph.ends[index];
  const ir::Fifo& fifo = graph.fifos[end.fifo];
  const int repeat = end.produces ? fifo.repeat / laps : 1;
  if (end.laid_over == 0 && repeat == 1)
    return descriptors_for({offset / hw::word_bytes, {{bytes / hw::word_bytes, 1}}}, kind);

  const std::int64_t object = graph.stored_bytes(index) / hw::word_bytes;
  ir::Pattern words{0, {{object, 1}}};
  if (end.laid_over > 0) to_words(words = end.layout, fifo.element.bytes);
  words.offset += offset / hw::word_bytes;
  words.dims.insert(0, {repeat, 0});
  words.dims.insert(0, {bytes / hw::word_bytes / object, object});
  return descriptors_for(words, kind);
}

/// Appends one visit to a chain: its first descriptor acquires, and its last releases.
constexpr void append_visit(Vec<ir::Bd>& chain, const Vec<ir::Bd>& visit, int region, ir::LockUse acquire,
                            ir::LockUse release) {
  const int first = chain.size();
  chain.append(visit.data(), visit.size());
  for (int i = first; i < chain.size(); ++i) chain[i].region = region;
  chain[first].acquire = acquire;
  chain.back().release = release;
}

}  // namespace libsteel::passes
