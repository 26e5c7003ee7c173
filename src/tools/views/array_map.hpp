#pragma once

#include "formats/xclbin.hpp"
#include "tools/views/routes.hpp"

#include <string>
#include <vector>

namespace libsteel::views {

/// What a picture of the array shows. A `topic` indexes `topics`.
struct ArrayMap {
  /// A fifo, a buffer or the like; in an xclbin, a route.
  struct Topic {
    std::string name;
    int colour = -1;  ///< any number; grey if negative
  };
  struct Block {
    int topic;
    int address, bytes;
  };
  /// A stream's end in a tile.
  struct End {
    int topic;
    hw::Role role;  ///< of its port: a slave sends
    hw::Port port;
    std::string label;
    int heading;  ///< -1 if its wire leads north, 1 if south, else 0
  };
  struct Tile {
    std::string worker;
    bool runs = false;
    std::vector<End> ends;  ///< by their headings, so that no two wires cross to reach one lane
    std::vector<Block> blocks;
  };
  /// A core or a DMA in tile `user` works in the memory of its neighbour `owner`.
  struct Share {
    int topic;
    Coord user, owner;

    friend bool operator==(Share, Share) = default;
  };

  std::string title;
  int columns = 0;
  std::vector<Topic> topics;
  std::vector<Route> routes;
  std::vector<int> route_topics;
  std::vector<Share> shares;
  std::vector<std::pair<Coord, Coord>> cascades;
  Tile tiles[Target::max_columns][Target::rows];

  Tile& at(Coord tile) { return tiles[tile.col][tile.row]; }
  [[nodiscard]] const Tile& at(Coord tile) const { return tiles[tile.col][tile.row]; }

  /// Each of these ignores what the map has already.
  void add_end(const Route& route, Endpoint where, hw::Role role, int topic, std::string label);
  void add_share(Share share);
};

ArrayMap map_of(const ir::Design& design);

/// Reads the registers. They hold no names, and say nothing of the memory that only cores use.
ArrayMap map_of(const formats::Xclbin& xclbin);

/// The SVG.
std::string draw(const ArrayMap& map);

}  // namespace libsteel::views
