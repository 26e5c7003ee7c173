#include "backend/cores/stack.hpp"

#include "formats/bytes.hpp"

#include <elf.h>

#include <algorithm>
#include <optional>

namespace libsteel::backend {
namespace {

using formats::Elf;

/// Longer chains count as recursion. No core has the room for one, and this walk has a stack too.
constexpr int longest_chain = 1024;

struct Function {
  std::string_view name;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> frame = {};
  std::optional<int> declared = {};  ///< only for a kernel
  std::set<std::uint64_t> callees = {};
  bool on_chain = false;
  std::optional<StackNeed> need = {};
};

bool is_code(const Elf& elf, std::size_t section) {
  return section != 0 && (elf.sections[section].flags & SHF_EXECINSTR) != 0;
}

class CallGraph {
 public:
  CallGraph(const Elf& elf, const std::map<std::string_view, int>& kernels) {
    for (const Elf::Symbol& symbol : elf.symbols) {
      if (symbol.type != STT_FUNC || symbol.bytes == 0 || !is_code(elf, symbol.section)) continue;
      Function& function = functions_.try_emplace(symbol.value, Function{symbol.name, symbol.bytes}).first->second;
      if (const auto kernel = kernels.find(symbol.name); kernel != kernels.end()) {
        function.name = symbol.name;
        function.declared = kernel->second;
      }
    }
    for (const Elf::Section& section : elf.sections)
      if (section.name == ".stack_sizes") read_frames({section.content, "the table of frame sizes"});
    for (const Elf::Relocation& relocation : elf.relocations) connect(elf, relocation);
  }

  /// Start-up code in assembly need not be marked as a function, so chains start at whatever nothing calls.
  StackNeed deepest() {
    StackNeed all, stored;
    std::set<std::uint64_t> called;
    for (const auto& [address, function] : functions_)
      for (const std::uint64_t callee : function.callees)
        if (callee != address) called.insert(callee);
    for (const auto& [address, function] : functions_)
      if (!called.contains(address) || function.name == "main") deepen(all, need(address, 0));
    // A function whose address lies in data may be called from anywhere.
    for (const std::uint64_t address : stored_) deepen(stored, need(address, 0));
    all.bytes += stored.bytes;
    return all;
  }

 private:
  /// Each entry is an address and a ULEB128 number.
  void read_frames(const formats::View& table) {
    for (std::size_t at = 0; at < table.size();) {
      const auto function = functions_.find(table.word(at));
      at += 4;
      std::uint64_t frame = 0;
      for (int shift = 0, more = 1; more != 0; shift += 7) {
        if (shift > 28) fail("the table of frame sizes is corrupt: it has a frame of over 32 bits");
        const auto byte = table.get<std::uint8_t>(at++);
        frame |= std::uint64_t{byte & 0x7FU} << shift;
        more = byte >> 7;
      }
      if (function != functions_.end()) function->second.frame = std::max(frame, function->second.frame.value_or(0));
    }
  }

  /// Any reference to the start of a function counts as a call.
  void connect(const Elf& elf, const Elf::Relocation& relocation) {
    const Elf::Symbol& symbol = elf.symbols[relocation.symbol];
    if (!is_code(elf, symbol.section) || (elf.sections[relocation.section].flags & SHF_ALLOC) == 0) return;
    std::uint64_t target = symbol.value + static_cast<std::uint64_t>(relocation.addend);
    // x86 counts a call from the end of its four bytes.
    if (elf.machine == EM_X86_64 && !functions_.contains(target)) target += 4;
    if (!functions_.contains(target)) return;
    if (!is_code(elf, relocation.section)) {
      stored_.insert(target);
    } else if (auto caller = functions_.upper_bound(relocation.at); caller != functions_.begin()) {
      --caller;
      if (relocation.at - caller->first < caller->second.bytes) caller->second.callees.insert(target);
    }
  }

  static void deepen(StackNeed& most, const StackNeed& other) {
    const std::uint64_t bytes = std::max(most.bytes, other.bytes);
    if (most.recursive.empty() && (other.bytes > most.bytes || !other.recursive.empty())) most = other;
    most.bytes = bytes;
  }

  StackNeed need(std::uint64_t address, int depth) {
    Function& function = functions_.at(address);
    if (function.need) return *function.need;
    if (function.on_chain || depth > longest_chain) return {0, {}, function.name.empty() ? "?" : function.name};
    function.on_chain = true;
    StackNeed below;
    for (const std::uint64_t callee : function.callees)
      // With no frame, a jump to its own start is a loop.
      if (callee != address || function.frame != 0U) deepen(below, need(callee, depth + 1));
    function.on_chain = false;

    below.bytes += function.frame.value_or(unknown_frame_bytes);
    if (function.declared) {
      const int declared = *function.declared;
      below.kernel = function.name;
      if (!function.frame || !below.recursive.empty())
        below.bytes = std::max<std::uint64_t>(below.bytes, declared > 0 ? declared : unknown_kernel_bytes);
      if (declared > 0) below.recursive = {};
    }
    return *(function.need = below);
  }

  std::map<std::uint64_t, Function> functions_;  ///< by address
  std::set<std::uint64_t> stored_;
};

}  // namespace

StackNeed measure_stack(const Elf& elf, const std::map<std::string_view, int>& kernels) {
  StackNeed need = CallGraph(elf, kernels).deepest();
  if (need.recursive.empty() || !need.kernel.empty() || kernels.empty()) return need;
  // The recursion is reached through a pointer in data, which any kernel may follow.
  const auto& [kernel, declared] = *std::ranges::max_element(kernels, {}, [](const auto& one) { return one.second; });
  return {need.bytes + declared, kernel, declared > 0 ? "" : need.recursive};
}

}  // namespace libsteel::backend
