// Pipelines that fit when pinned must fit with no pins.
#include "support/support.hpp"

#include <steel/steel.hpp>

#include <algorithm>
#include <cstdlib>
#include <random>

namespace libsteel::test {
namespace {

/// A chain of workers with skip connections, and tables that spill into neighbours.
struct Pipeline {
  struct Table {
    int worker, words;
  };

  Target target = npu1;
  std::vector<Coord> tiles;  ///< by worker
  int row_words = 0;
  std::vector<std::pair<int, int>> skips;
  std::vector<Table> tables;
};

void record(ir::Builder& builder, const Pipeline& pipeline, bool pinned) {
  constexpr ir::Element word = element_of<int>;
  const int count = static_cast<int>(pipeline.tiles.size()), extents[] = {pipeline.row_words};
  std::vector<std::pair<int, int>> edges;  // -1 and `count` are the host
  for (int i = 0; i <= count; ++i) edges.emplace_back(i - 1, i);
  edges.insert(edges.end(), pipeline.skips.begin(), pipeline.skips.end());
  std::vector<ir::Id<ir::Fifo>> fifos(edges.size());
  for (auto& fifo : fifos) fifo = builder.add_fifo({"edge"}, word, pipeline.row_words, 2);

  for (int i = 0; i < count; ++i) {
    std::vector<ir::Id<ir::End>> ends;
    for (std::size_t edge = 0; edge < edges.size(); ++edge)
      if (edges[edge].second == i) ends.push_back(builder.add_consumer(fifos[edge], pipeline.row_words));
    for (std::size_t edge = 0; edge < edges.size(); ++edge)
      if (edges[edge].first == i) ends.push_back(builder.producer(fifos[edge], pipeline.row_words));
    std::vector<ir::Id<ir::Buffer>> tables;
    for (const Pipeline::Table table : pipeline.tables)
      if (table.worker == i) tables.push_back(builder.add_buffer({"table"}, word, table.words));
    const auto worker = builder.add_worker({"stage"}, [&] {
      for (const auto table : tables) builder.bind(table);
      ir::Ref object;
      for (const auto end : ends) builder.acquire(end, 1, &object);
      for (const auto end : ends) builder.release(end, 1);
    });
    if (pinned) builder.pin(worker, pipeline.tiles[i]);
  }
  builder.add_sequence({"run"}, [&] {
    for (const bool fills : {true, false}) {
      const ir::ArgumentId tensor = builder.add_tensor(fills ? ir::Access::in : ir::Access::out, word, extents);
      builder.transfer(fifos[fills ? 0 : count], {fills, tensor, builder.whole(tensor)});
    }
  });
}

std::string refusal(const Pipeline& pipeline, bool pinned) {
  return error_of([&] { compile(pipeline.target, [&](Program& p) { record(builder_of(p), pipeline, pinned); }); });
}

/// It has tables until one more would not fit where it is pinned; for a third of the seeds, fewer.
Pipeline draw(unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  Pipeline pipeline;
  pipeline.target = pick(8) == 0 ? npu2.narrowed(5 + pick(4)) : npu1.narrowed(1 + pick(4));
  const int cores = pipeline.target.cores(), count = cores - (pick(2) == 0 ? 0 : pick(cores / 2));
  for (int i = 0; i < cores; ++i) pipeline.tiles.push_back({i / 4, 2 + (i / 4 % 2 == 0 ? i % 4 : 3 - i % 4)});
  for (int swaps = pick(2) == 0 ? 0 : cores; swaps > 0; --swaps) {
    const int first = pick(cores);
    std::swap(pipeline.tiles[first], pipeline.tiles[pick(cores)]);
  }
  pipeline.tiles.resize(count);
  pipeline.row_words = 256 << pick(4);
  for (int skips = 1 + pick(1 + count / 4); skips > 0; --skips) {
    const int from = pick(count - 2);
    pipeline.skips.emplace_back(from, from + 2 + pick(std::min(count - from - 2, 4)));
  }
  while (!refusal(pipeline, true).empty() && !pipeline.skips.empty()) pipeline.skips.pop_back();

  std::vector<int> owners;  // some workers have far more tables than others
  for (int i = 0; i < count; ++i) owners.insert(owners.end(), pick(3) == 0 ? 5 : 1 + pick(2), i);
  std::vector<Pipeline::Table> tables(16 * cores);
  const int sizes = 1 + pick(3);
  for (Pipeline::Table& table : tables)
    table = {owners[pick(static_cast<int>(owners.size()))], 4096 >> (1 + pick(sizes)) % 3};
  int fitting = 0;
  for (int too_many = static_cast<int>(tables.size()); too_many - fitting > 1;) {
    const int middle = (fitting + too_many) / 2;
    pipeline.tables.assign(tables.begin(), tables.begin() + middle);
    (refusal(pipeline, true).empty() ? fitting : too_many) = middle;
  }
  pipeline.tables.assign(tables.begin(), tables.begin() + fitting);
  Pipeline looser = pipeline;
  looser.tables.resize(fitting * 9 / 10);
  return seed % 3 == 0 && refusal(looser, true).empty() ? looser : pipeline;
}

TEST_CASE("pipelines that fit when pinned fit with no pins") {
  const char* const asked = std::getenv("STEEL_RANDOM_PIPELINES");
  const int count = asked != nullptr ? std::stoi(asked) : 40;
  for (int seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    const Pipeline pipeline = draw(seed);
    REQUIRE(refusal(pipeline, true) == "");
    CHECK(refusal(pipeline, false) == "");
  }
}

TEST_CASE("a refusal says that no placement was found, unless none can exist") {
  Pipeline pipeline{npu1.narrowed(1), {{0, 2}, {0, 3}, {0, 4}, {0, 5}}, 512, {{0, 3}}, {}};
  for (int worker = 0; const int tables : {10, 2, 4, 8}) {
    pipeline.tables.insert(pipeline.tables.end(), tables, {worker++, 2048});
  }
  CHECK(refusal(pipeline, false) == "");
  pipeline.tables.insert(pipeline.tables.end(), 8, {1, 2048});
  CHECK_CONTAINS(refusal(pipeline, false), "steel found no placement that avoids this");
  CHECK(refusal(pipeline, true).find("no placement") == std::string::npos);
  pipeline.tables = {{2, 20000}};
  CHECK_CONTAINS(refusal(pipeline, false), "needs 80000 bytes");
  CHECK(refusal(pipeline, false).find("no placement") == std::string::npos);
}

}  // namespace
}  // namespace libsteel::test
