#pragma once

#include <steel/base/numbers.hpp>
#include <steel/target/tile.hpp>

#include <cstdint>
#include <utility>

namespace libsteel::arrays {

/// The bytes that a core moves at a time, and the lanes and the bytes of the vectors that it computes in.
inline constexpr int line = 64, lanes = 32, vector_bytes = 4 * lanes;

/// The three kinds of stream between DRAM and the cores. Each passes through a memory tile.
enum class Way : std::uint8_t {
  along,  ///< one for each row of cores, to all of that row
  down,   ///< one for each column, to all of its cores
  out,    ///< one for each column, with a piece from each of its cores in turn
};

/// The kinds of work whose code is large.
enum class Trade : std::uint8_t {
  products,
  attention,
  // The light ones.
  rows,
  angles,  ///< of rope
};

/// Adjacent columns of cores.
struct Crew {
  int first = 0, columns = 0;
};

/// Which columns do which trades. A core holds only the code of its own.
struct Division {
  enum Layout : std::uint8_t {
    none,    ///< all columns do everything
    halves,  ///< all do products; one half does attention, and the other the light work
    narrow,  ///< a quarter does attention, and the others products
    apart,   ///< one half does products, and the other columns either attention or the light work
  };

  Layout layout = none;
  bool is_lean = false;  ///< the products leave all but additions to the work along rows
};

/// Each has smaller programs than the one before, and is slower.
inline constexpr Division divisions[] = {
    {Division::halves}, {Division::halves, true}, {Division::narrow, true}, {Division::apart}};

/// The one arrangement of cores and fifos on which all engines run. The two incoming streams are plain bytes, of which
/// a core takes as many as a step needs, and keeps those that are meant for it.
struct Fabric {
  /// The sizes of the objects of an incoming stream, in bytes.
  struct Inflow {
    int in_core = 0, in_memory = 0;
    int depth = 0;  ///< in the memory tile
    int core_depth = 2;

    [[nodiscard]] int ring_bytes() const { return core_depth * in_core; }
  };

  Target target;
  int rows = 0, columns = 0;
  bool few_rows = false;  ///< the products have so few rows that DRAM's delivery of their weights is all that counts
  bool bfp16 = false;
  Inflow along = {}, down = {};
  int piece = 0;  ///< the bytes that a core adds to its column's output at a time
  int table_bytes = 0;
  Division division = {};

  static constexpr int given_bytes = 1024;  ///< of a core's outgoing objects
  static constexpr int stack_bytes = 2048;

  [[nodiscard]] const Inflow& inflow(Way way) const { return way == Way::along ? along : down; }
  [[nodiscard]] int ports(Way way) const { return way == Way::along ? rows : columns; }
  [[nodiscard]] int cores() const { return rows * columns; }

  [[nodiscard]] int workspace_bytes() const {
    constexpr int for_rings_and_parameters = 512;
    return hw::resources(hw::TileKind::compute).memory_bytes - along.ring_bytes() - down.ring_bytes() -
           2 * given_bytes - stack_bytes - for_rings_and_parameters - table_bytes;
  }

  static constexpr int least_divided_columns = 4;
  /// Whether each light task goes to whichever columns have room for its code. Its `crew` then only gives their number.
  [[nodiscard]] bool balances() const {
    return division.layout == Division::narrow || (division.layout == Division::halves && few_rows);
  }

  [[nodiscard]] Crew crew(Trade trade) const {
    const int all = target.columns, half = all / 2, quarter = all / 4, light = few_rows ? 1 : quarter;
    if (division.layout == Division::none) return {0, all};
    if (balances() && trade >= Trade::rows) return {0, light};
    if (division.layout == Division::narrow)
      return trade == Trade::products ? Crew{quarter, all - quarter} : Crew{0, quarter};
    if (division.layout == Division::apart) {
      if (trade == Trade::products) return {0, half};
      return trade == Trade::attention ? Crew{half, all - half - light} : Crew{all - light, light};
    }
    if (trade == Trade::products) return {0, all};
    if (trade == Trade::attention) return {0, half};
    if (!division.is_lean) return {half, all - half};
    return trade == Trade::rows ? Crew{half, all - half - 1} : Crew{all - 1, 1};
  }

  /// Gives some of a core's incoming objects to its workspace. False if they are as small as they get.
  bool halve_objects() {
    if (std::exchange(down.core_depth, 2) > 2) return true;
    const int largest = base::larger(along.in_core, down.in_core);
    if (largest == given_bytes) return false;
    for (Inflow* each : {&along, &down}) each->in_core = base::smaller(each->in_core, largest / 2);
    return true;
  }

  /// `streamed` is the bytes of weights that can flow without a break.
  static Fabric choose(Target target, bool few_rows, std::int64_t streamed) {
    // Each row's stream takes a channel of another column's memory tile.
    Fabric fabric{target, target.columns >= 4 ? 4 : target.columns >= 2 ? 2 : 1, target.columns, few_rows};
    // A break costs half an object of padding on each stream. Deep buffers keep DRAM busy while the host waits.
    int object = 2048;
    while (object < 32768 && std::int64_t{64} * object * target.columns <= streamed) object *= 2;
    if (few_rows) {
      fabric.along = {2048, 2048, 3};
      // A core's ring should hold a step of all four cores, or the stream stands still while they compute.
      fabric.down = {base::smaller(object, 8192), object, 12, object >= 8192 ? 3 : 2};
    } else {
      fabric.along = {4096, 16384, 6};
      fabric.down = {4096, 16384, 8};
    }
    fabric.piece = few_rows ? 1024 : 4096;
    return fabric;
  }
};

}  // namespace libsteel::arrays
