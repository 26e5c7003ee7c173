#pragma once

#include <steel/ir/code.hpp>

#include <cstdint>

namespace libsteel::api::ir {

enum class NameKind : std::uint8_t { fifo, worker, buffer, parameter, lock, flow };
inline constexpr const char* name_kinds[] = {"fifo", "worker", "buffer", "parameter", "lock", "flow"};

/// Something that the user named.
struct NameEntry {
  NameKind kind = NameKind::fifo;
  Text name;
  Where where;
};

/// The user's names and lines, for messages.
struct Names {
  Vec<NameEntry> entries;
  Vec<Text> files;  ///< without their folders

  /// "fifo 'in'"
  [[nodiscard]] constexpr Text operator()(NameId name_id) const {
    const NameEntry& named = entries[name_id];
    return base::text(name_kinds[static_cast<int>(named.kind)], " '", named.name, "'");
  }
  /// " (design.cpp:12)", to end a message; nothing if the line is unknown.
  [[nodiscard]] constexpr Text at(Where where) const {
    if (where.line <= 0 || !files.has(where.file)) return {};
    return base::text(" (", files[where.file], ":", where.line, ")");
  }
  [[nodiscard]] constexpr Text at(NameId name_id) const { return at(entries[name_id].where); }
};

}  // namespace libsteel::api::ir
