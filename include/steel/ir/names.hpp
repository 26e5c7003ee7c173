#pragma once

#include <steel/ir/code.hpp>

#include <cstdint>

namespace steel::ir {

enum class SubjectKind : std::uint8_t { fifo, worker, buffer, parameter, lock, flow };
inline constexpr const char* subject_kind_names[] = {"fifo", "worker", "buffer", "parameter", "lock", "flow"};

/// Something that the user named.
struct Subject {
  SubjectKind kind = SubjectKind::fifo;
  Text name;
  Where where;
};

/// The user's names and lines, for messages.
struct Names {
  Vec<Subject> subjects;
  Vec<Text> files;  ///< without their folders

  /// "fifo 'in'"
  [[nodiscard]] constexpr Text operator()(int subject) const {
    const Subject& named = subjects[subject];
    return base::text(subject_kind_names[static_cast<int>(named.kind)], " '", named.name, "'");
  }
  /// " (design.cpp:12)", to end a message; nothing if the line is unknown.
  [[nodiscard]] constexpr Text at(Where where) const {
    if (where.line <= 0 || !files.has(where.file)) return {};
    return base::text(" (", files[where.file], ":", where.line, ")");
  }
  [[nodiscard]] constexpr Text at(int subject) const { return at(subjects[subject].where); }
};

}  // namespace steel::ir
