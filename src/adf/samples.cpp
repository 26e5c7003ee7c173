#include "adf/samples.hpp"

#include "adf/registry.hpp"

#include <steel/ir/types.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace steel_adf {
namespace {

using Kind = Sample::Kind;

std::size_t numbers_in_beat(Sample sample, unsigned bits) { return std::max(bits / 8 / sample.number_bytes, 1U); }

std::string shown(std::string_view token) {
  std::string text;
  for (const unsigned char c : token.substr(0, 40))
    text += c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  return token.size() > 40 ? text + "..." : text;
}

class Parser {
 public:
  Parser(const std::string& file, Sample sample, unsigned bits) : file_(file), sample_(sample), bits_(bits) {}

  Samples run(std::string_view text) && {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) fail_at("the file is UTF-16; save it as UTF-8");
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    for (; !text.empty(); ++line_) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      text.remove_prefix(line.size());
      text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
      read_line(line);
    }
    line_ = tlast_line_ > 0 ? tlast_line_ : samples_.last_line;
    if (tlast_line_ > 0) fail_at("TLAST marks the next line of samples, but none follows");
    if (samples_.bytes.size() % sample_.bytes() != 0) fail_at("the last sample has no imaginary part");
    return std::move(samples_);
  }

 private:
  [[noreturn]] void fail_at(const std::string& cause) const { fail("{}:{}: {}", file_, line_, cause); }

  void read_line(std::string_view line) {
    constexpr std::string_view blanks = " \t\f\v";
    tokens_.clear();
    for (std::size_t at = 0; (at = line.find_first_not_of(blanks, at)) != std::string_view::npos;
         at += tokens_.back().size())
      tokens_.push_back(line.substr(at, line.find_first_of(blanks, at) - at));
    if (tokens_.empty() || (tokens_.size() == 3 && tokens_[0] == "T" && tokens_[2].ends_with('s'))) return;
    if (tokens_.size() == 1 && tokens_[0] == "TLAST") {
      tlast_line_ = line_;
      return;
    }
    for (const std::string_view token : tokens_) read_number(token);
    const std::size_t most = numbers_in_beat(sample_, bits_);
    if (tokens_.size() > most)
      fail_at(fmt::format("the line has {} numbers, but a line of {} at {} bits has {}", tokens_.size(),
                          name_of(sample_), bits_, most));
    if (samples_.bytes.size() % sample_.bytes() != 0 && (most > 1 || tlast_line_ > 0))
      fail_at("the line's last sample has no imaginary part");
    if (std::exchange(tlast_line_, 0) > 0) samples_.packet_ends.push_back(samples_.bytes.size());
    samples_.last_line = line_;
  }

  void read_number(std::string_view token) {
    const std::string_view digits = token.starts_with('+') && !token.starts_with("+-") ? token.substr(1) : token;
    const auto parse = [&](auto value) {
      const char* const stop = std::to_address(digits.end());
      const auto [end, error] = std::from_chars(std::to_address(digits.begin()), stop, value);
      if (end != stop || error == std::errc::invalid_argument)
        fail_at(fmt::format("'{}' is not {}", shown(token),
                            sample_.kind == Kind::floating ? "a number" : "a decimal integer"));
      if (error != std::errc{} || !append_number(samples_.bytes, sample_, static_cast<long double>(value)))
        fail_at(fmt::format("{} is out of range for {}", shown(token), name_of(sample_)));
    };
    if (sample_.kind == Kind::floating) return parse(0.0);
    if (digits.starts_with('-')) return parse(std::int64_t{});
    parse(std::uint64_t{});
  }

  const std::string& file_;
  Sample sample_;
  unsigned bits_;
  Samples samples_;
  std::vector<std::string_view> tokens_;
  std::size_t line_ = 1, tlast_line_ = 0;
};

void format_number(std::string& text, Sample sample, const char* bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, sample.number_bytes);
  const unsigned unused = 64 - 8 * sample.number_bytes;
  if (sample.kind == Kind::floating)
    text += fmt::format("{:.9e}", std::bit_cast<float>(static_cast<std::uint32_t>(bits << (unused - 32))));
  else if (sample.kind == Kind::signed_integer)
    text += fmt::format("{}", static_cast<std::int64_t>(bits << unused) >> unused);
  else
    text += fmt::format("{}", bits);
}

}  // namespace

std::string name_of(Sample sample) {
  if (sample.kind == Kind::accumulator) return fmt::format("accumulator lanes of {} bits", 8 * sample.bytes());
  const char* complex = sample.numbers == 2 ? "c" : "";
  if (sample.kind == Kind::floating)
    return fmt::format("{}{}", complex, sample.number_bytes == 2 ? "bfloat16" : "float");
  return fmt::format("{}{}int{}", complex, sample.kind == Kind::unsigned_integer ? "u" : "", 8 * sample.number_bytes);
}

bool append_number(std::string& bytes, Sample sample, long double value) {
  std::uint64_t bits = 0;
  if (sample.kind == Kind::floating) {
    const auto wide = static_cast<float>(value);
    const steel::bfloat16 narrow{wide};
    if (std::isfinite(value) && std::isinf(sample.number_bytes == 2 ? static_cast<float>(narrow) : wide)) return false;
    bits = sample.number_bytes == 2 ? narrow.bits : std::bit_cast<std::uint32_t>(wide);
  } else {
    const bool is_signed = sample.kind == Kind::signed_integer;
    const long double limit = std::ldexp(1.0L, static_cast<int>(8 * sample.number_bytes) - (is_signed ? 1 : 0));
    if (value != std::trunc(value) || value >= limit || value < (is_signed ? -limit : 0)) return false;
    bits = is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) : static_cast<std::uint64_t>(value);
  }
  bytes.append(reinterpret_cast<const char*>(&bits), sample.number_bytes);
  return true;
}

Samples parse_plio(std::string_view text, const std::string& file, Sample sample, unsigned bits) {
  return Parser(file, sample, bits).run(text);
}

std::string format_plio(const Samples& samples, Sample sample, unsigned bits) {
  const std::size_t beat = numbers_in_beat(sample, bits) * sample.number_bytes;
  std::string text;
  auto packet_end = samples.packet_ends.begin();
  for (std::size_t at = 0; at < samples.bytes.size();) {
    std::size_t end = std::min(at + beat, samples.bytes.size());
    if (packet_end != samples.packet_ends.end() && *packet_end <= end) {
      text += "TLAST\n";
      end = *packet_end++;
    }
    for (; at < end; at += sample.number_bytes) {
      format_number(text, sample, &samples.bytes[at]);
      text += at + sample.number_bytes < end ? ' ' : '\n';
    }
  }
  return text;
}

}  // namespace steel_adf
