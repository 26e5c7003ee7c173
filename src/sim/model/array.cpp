#include "sim/model/array.hpp"

#include "sim/engine/core.hpp"
#include "sim/words.hpp"

namespace libsteel::sim {

Tile::Tile(Array& array, Coord where)
    : at(where),
      kind(hw::kind_of(where)),
      bds(static_cast<std::size_t>(hw::resources(kind).descriptors)),
      locks(static_cast<std::size_t>(hw::resources(kind).locks)),
      tokens(array, *this, {hw::Bundle::control, 0}) {
  for (int id = 0; Lock & lock : locks) {
    lock.tile = at;
    lock.id = id++;
  }
  for (int id = 0; Bd & bd : bds) bd.plan.id = id++;
  for (int number = 0; Arbiter & arbiter : arbiters) {
    arbiter.tile = at;
    arbiter.number = number++;
  }
  for (const hw::Direction direction : {hw::Direction::s2mm, hw::Direction::mm2s})
    for (int number = 0; number < hw::resources(kind).channels; ++number)
      channels.push_back(std::make_unique<Channel>(array, *this, direction, number));
}

Tile::~Tile() = default;

Channel* Tile::channel_at(hw::Port master) const {
  for (const auto& channel : channels)
    if (!channel->sends() && hw::dma_port(kind, channel->direction, channel->number) == master) return channel.get();
  return nullptr;
}

Array::Array(const Setup& setup)
    : memories(setup.target, junk_word(setup.options.seed)),
      guarded(setup, junk_word(setup.options.seed)),
      setup_(setup) {
  for (int col = 0; col < target().columns; ++col)
    for (int row = 0; row < Target::rows; ++row) tiles_.push_back(std::make_unique<Tile>(*this, Coord{col, row}));
  add_cores();
  for (const auto& tile : tiles_) {
    for (const auto& channel : tile->channels) {
      channels_.push_back(channel.get());
      if (tile->kind == hw::TileKind::shim) shim_channels_.push_back(channel.get());
      if (channel->sends()) sources_.push_back(&channel->source);
    }
    sources_.push_back(&tile->tokens);
    if (!tile->core) continue;
    cores_.push_back(tile->core.get());
    sources_.push_back(&tile->core->source);
  }
  place_jobs();
}

void Array::add_cores() {
  for (const CoreStandIn& stand_in : setup_.cores) {
    if (!target().contains(stand_in.tile) || hw::kind_of(stand_in.tile) != hw::TileKind::compute)
      fail("a program is given for tile {}, where {} has no core", stand_in.tile, target());
    Tile& home = tile(stand_in.tile);
    if (home.core || !stand_in.shared_object) fail("the core of {} needs exactly one program", tile_name(home.at));
    home.core = std::make_unique<CoreActor>(*this, home, stand_in);
  }
}

/// Each tile goes with the next core in its column, or after it.
void Array::place_jobs() {
  std::size_t cores_before = 0;
  for (const auto& tile : tiles_) {
    const float place = cores_before < cores_.size()
                            ? (static_cast<float>(cores_before) + 0.5F) / static_cast<float>(cores_.size())
                            : 0;
    for (const auto& channel : tile->channels) channel->source.place = place;
    if (!tile->core) continue;
    tile->core->place = place;
    ++cores_before;
  }
}

Lock* Array::dma_lock(Tile& viewer, std::int64_t id) const {
  const std::int64_t count = std::ssize(viewer.locks);
  Coord owner = viewer.at;
  if (viewer.kind == hw::TileKind::memory) {
    if (id >= count * hw::memory_windows.count) return nullptr;
    owner = hw::tile_of_window(viewer.at, static_cast<int>(id / count));
  }
  return target().contains(owner) ? &tile(owner).locks[static_cast<std::size_t>(id % count)] : nullptr;
}

void Array::receive_token(std::uint32_t word) const {
  const Coord from{static_cast<int>(hw::packet_header::col.get(word)),
                   static_cast<int>(hw::packet_header::row.get(word))};
  ++tile(from).channels[hw::token::actor.get(word)]->tokens.arrived;
}

std::string Array::name(const Lock& lock) const {
  std::string place = spell("lock ", lock.id, " of ", tile_name(lock.tile));
  for (const Labels::Lock& label : labels().locks)
    if (label.tile == lock.tile && label.id == lock.id) return spell(label.text, " (", place, ")");
  return place;
}

std::string Array::overflow(const Lock& lock, int value) const {
  return spell("brings ", name(lock), " to ", value, ", but a lock counts from 0 to ", hw::max_lock_value);
}

}  // namespace libsteel::sim
