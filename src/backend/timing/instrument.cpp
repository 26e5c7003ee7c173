#include "backend/timing/instrument.hpp"

#include <fmt/core.h>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <bit>
#include <map>

namespace libsteel::timing {
namespace {

/// Every timed source declares `steel_aie::work`, whose first member this adds to.
constexpr std::string_view charging_function = R"(
define internal void @steel.charge(ptr %count, i64 %times, double %each) alwaysinline nounwind {
  %counted = load i64, ptr %count
  %more = add i64 %counted, %times
  store i64 %more, ptr %count
  %real = sitofp i64 %times to double
  %cycles = fmul double %real, %each
  %spent = load double, ptr @_ZN9steel_aie4workE
  %total = fadd double %spent, %cycles
  store double %total, ptr @_ZN9steel_aie4workE
  ret void
}
)";

/// LLVM reads a double exactly only from its bits.
std::string literal(double value) { return fmt::format("0x{:016X}", std::bit_cast<std::uint64_t>(value)); }

class Instrumenter {
 public:
  Instrumenter(std::string_view assembly, CoreModel core) : assembly_(assembly), module_(assembly), core_(core) {}

  std::string text() && {
    for (const llvm::Function& function : module_.functions()) {
      if (is_opaque(function)) continue;
      for (const Charge& charge : charges_of(module_, function, core_)) add(function, charge);
      for (const llvm::Block& block : function.blocks)
        for (const llvm::Statement& call : block.statements)
          if (call.callee.starts_with("llvm.annotation."))
            insert(call, fmt::format("  call void @steel_timed_check(i32 {})\n", call.operands[0].value));
    }
    std::string text;
    const char* copied = assembly_.data();
    for (const auto& [at, inserted] : insertions_) text.append(std::exchange(copied, at), at).append(inserted);
    text.append(copied, assembly_.data() + assembly_.size());
    // The operations have been seen, and may now be inlined.
    if (const std::size_t attributes = text.find("\nattributes #"); attributes != std::string::npos)
      text = text.substr(0, attributes) + boost::replace_all_copy(text.substr(attributes), " noinline ", " ");
    return fmt::format(
        "{}{}{}@steel.charges = weak hidden global [{} x {{ptr, double, ptr, ptr, ptr}}] [{}], section "
        "\"steel_charges\", align 8\n",
        text, charging_function, globals_, records_.size(), boost::join(records_, ",\n"));
  }

 private:
  void insert(const llvm::Statement& before, const std::string& text) { insertions_[before.text.data()] += text; }

  /// `escaped` is spelled as in LLVM's strings, where a backslash takes two digits or another backslash.
  std::string string(const std::string& escaped) {
    const auto [known, fresh] = strings_.try_emplace(escaped, fmt::format("@steel.text.{}", strings_.size()));
    if (!fresh) return known->second;
    std::size_t bytes = 1;
    for (std::size_t at = 0; at < escaped.size(); ++bytes)
      at += escaped[at] != '\\' ? 1 : escaped[at + 1] == '\\' ? 2 : 3;
    globals_ += fmt::format("{} = private constant [{} x i8] c\"{}\\00\"\n", known->second, bytes, escaped);
    return known->second;
  }

  /// A value that is 1 when the loop's block is entered from outside, and 0 in its later turns.
  std::string first_turn(const llvm::Function& function, const llvm::Block& loop) {
    std::vector<std::string> ways;
    for (const llvm::Block& block : function.blocks)
      for (const std::string_view label : block.statements.back().labels)
        if (label == loop.label) ways.push_back(fmt::format("[{}, %{}]", &block == &loop ? 0 : 1, block.label));
    const std::string name = fmt::format("%steel.first.{}", counters_);
    std::string& start = insertions_[loop.statements.front().text.data()];
    start = fmt::format("  {} = phi i64 {}\n{}", name, boost::join(ways, ", "), start);
    return name;
  }

  void add(const llvm::Function& function, const Charge& charge) {
    const std::string counter = fmt::format("@steel.count.{}", ++counters_);
    const std::string_view scope = llvm::Statement{.text = function.header}.metadata("!dbg");
    // The generated code has no names or lines that its user would know.
    const bool generated = module_.field(module_.field(scope, "file"), "filename").ends_with("steel_core.cpp");
    const std::string name(generated ? "" : module_.field(scope, "name"));
    double total = 0;
    for (const auto& [what, cycles] : charge.cycles) {
      if (cycles <= 0) continue;
      const auto& [habit, place] = what;
      total += cycles;
      records_.push_back(
          fmt::format("{{ptr, double, ptr, ptr, ptr}} {{ptr {}, double {}, ptr {}, ptr {}, ptr {}}}", counter,
                      literal(cycles), string(name), string(std::string(name_of(habit))),
                      string(generated || place.file.empty() ? "" : fmt::format("{}:{}", place.file, place.line))));
    }
    if (total == 0) return;
    globals_ += fmt::format("{} = private global i64 0\n", counter);
    std::string times(charge.times.value.empty() ? "1" : charge.times.value);
    if (charge.on_entry) times = first_turn(function, function.blocks[static_cast<std::size_t>(charge.before->block)]);
    insert(*charge.before,
           fmt::format("  call void @steel.charge(ptr {}, i64 {}, double {})\n", counter, times, literal(total)));
  }

  std::string_view assembly_;
  llvm::Module module_;
  CoreModel core_;
  std::map<const char*, std::string> insertions_;  ///< by where they go
  std::map<std::string, std::string> strings_;
  std::string globals_;
  std::vector<std::string> records_;  ///< each a `SteelCharge`
  int counters_ = 0;
};

}  // namespace

std::span<const char* const> clang_flags() {
  static constexpr const char* flags[] = {
      "-O2", "-S", "-emit-llvm", "-gline-tables-only", "-fno-discard-value-names", "-DSTEEL_TIMED",
      // A value of the optimizer's is then one register of the core's, whatever the host has.
      "-DSTEEL_AIE_MODEL_AVX512",
      // Peano vectorizes nothing, turns no loop into a call, and has indices of 32 bits.
      "-fno-vectorize", "-fno-slp-vectorize", "-mllvm=-force-vector-interleave=1", "-mllvm=-disable-loop-idiom-all",
      "-mllvm=-indvars-widen-indvars=false",
      // Without a pragma it unrolls only short loops. An operation is one instruction to it, so it inlines far
      // more than the host would.
      "-mllvm=-unroll-threshold=500", "-mllvm=-unroll-full-max-count=16", "-mllvm=-pragma-unroll-threshold=200000",
      "-mllvm=-unroll-runtime=false", "-mllvm=-unroll-allow-partial=false", "-mllvm=-inline-threshold=10000",
      // Its hints, as others that a stock Clang knows.
      "-D__AIECC__", "-Dmin_iteration_count(n)=interleave_count((n)+1)", "-Dmax_iteration_count(n)=distribute(disable)",
      "-Wno-pass-failed",
      // What GCC lets the plain simulator run.
      "-Wno-c++11-narrowing"};
  return flags;
}

std::string instrument(std::string_view assembly, CoreModel core) { return Instrumenter(assembly, core).text(); }

}  // namespace libsteel::timing
