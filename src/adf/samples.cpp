#include "adf/samples.hpp"

#include "adf/registry.hpp"
#include "base/disk.hpp"

#include <steel/ir/types.hpp>

#include <boost/algorithm/string.hpp>
#include <boost/tokenizer.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace steel_adf {
namespace {

using Kind = Sample::Kind;

constexpr std::string_view blanks = " \t\f\v";

std::size_t numbers_in_beat(const PlioFile& file) { return std::max(file.bits / 8 / file.sample.number_bytes, 1U); }

bool is_named_csv(const PlioFile& file) { return boost::iends_with(file.path, ".csv"); }

bool has_hex_prefix(std::string_view token) { return token.starts_with("0x") || token.starts_with("0X"); }

/// `invalid_argument` unless all of the text is one number.
std::errc parse_whole(std::string_view text, auto& value, auto... base) {
  const char* const stop = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), stop, value, base...);
  return end == stop ? error : std::errc::invalid_argument;
}

std::string shown(std::string_view token) {
  std::string text;
  for (const unsigned char c : token.substr(0, 40))
    text += c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  return token.size() > 40 ? text + "..." : text;
}

class Parser {
 public:
  explicit Parser(const PlioFile& file) : file_(file), sample_(file.sample) {}

  Samples run(std::string_view text) && {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) fail_at("the file is UTF-16; save it as UTF-8");
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    for (; !text.empty(); ++line_) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      text.remove_prefix(line.size());
      text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
      tokens_.clear();
      if (!columns_.empty()) {
        read_row(line);
      } else if (!samples_.bytes.empty() || !read_header(line)) {
        read_line(line);
      }
    }
    line_ = tlast_line_ > 0 ? tlast_line_ : samples_.last_line;
    if (tlast_line_ > 0) fail_at("TLAST marks the next line of samples, but none follows");
    if (samples_.bytes.size() % sample_.bytes() != 0) fail_at("the last sample has no imaginary part");
    return std::move(samples_);
  }

 private:
  /// A line of samples.
  struct Beat {
    std::size_t line = 0, numbers = 0;
  };

  [[noreturn]] void fail_at(const std::string& cause) const { fail("{}:{}: {}", file_.path, line_, cause); }

  void read_line(std::string_view line) {
    // Plain text under that name is read too, so this is only for a first line that cannot be plain text.
    if (samples_.bytes.empty() && line.find_first_of(",;") != std::string_view::npos && is_named_csv(file_))
      fail_at("a CSV file starts with its header, whose first column is CMD");
    for (std::size_t at = 0; (at = line.find_first_not_of(blanks, at)) != std::string_view::npos;
         at += tokens_.back().size())
      tokens_.push_back(line.substr(at, line.find_first_of(blanks, at) - at));
    if (tokens_.empty() || (tokens_.size() == 3 && tokens_[0] == "T" && tokens_[2].ends_with('s'))) return;
    if (tokens_.size() == 1 && tokens_[0] == "TLAST") {
      tlast_line_ = line_;
    } else {
      add_beat(std::exchange(tlast_line_, 0) > 0);
    }
  }

  [[nodiscard]] std::vector<std::string> cells_of(std::string_view line) const {
    const std::string text(line);
    std::vector<std::string> cells;
    for (const std::string& cell : boost::tokenizer(text, boost::escaped_list_separator<char>("", separator_, "\"")))
      cells.emplace_back(boost::trim_copy(cell));
    return cells;
  }

  /// Whether the line is the header of a CSV file. Its first separator is the file's.
  bool read_header(std::string_view line) {
    const std::size_t separator = line.find_first_of(",;\t");
    if (separator == std::string_view::npos) return false;
    separator_ = line[separator];
    const std::vector<std::string> cells = cells_of(line);
    if (!boost::iequals(cells[0], "CMD")) return false;
    for (const std::string& cell : cells) {
      constexpr std::string_view known[] = {"CMD", "D", "TLAST", "TKEEP", "TIME_NS", ""};
      if (std::ranges::count(known, columns_.emplace_back(boost::to_upper_copy(cell))) == 0)
        fail_at(fmt::format("'{}' is not a column of a CSV file: CMD, D, TLAST, TKEEP or TIME_NS", shown(cell)));
    }
    if (std::ranges::count(columns_, "D") == 0) fail_at("the header of the CSV file has no column D");
    return true;
  }

  void read_row(std::string_view line) {
    std::vector<std::string> cells = cells_of(line);
    if (std::ranges::all_of(cells, &std::string::empty)) return;
    const std::string command = boost::to_upper_copy(cells[0]), verb = command.substr(0, command.find(':'));
    if (verb == "COMMENT" || verb == "STALL") return;
    std::uint32_t repeats = 1;
    if (verb != "DATA" || (verb != command && parse_whole(boost::trim_copy(command.substr(5)), repeats) != std::errc{}))
      fail_at(fmt::format("'{}' is not a command of a CSV file: DATA, DATA:n, STALL or COMMENT", shown(cells[0])));
    if (samples_.bytes.size() + std::size_t{repeats} * file_.bits / 8 > libsteel::max_file_bytes)
      fail_at(fmt::format("the samples take more than {} MiB", libsteel::max_file_bytes >> 20));
    if (cells.size() < std::size_t(std::ranges::find(columns_, "") - columns_.begin()))
      fail_at(fmt::format("the line has {}, fewer than the header", counted(cells.size(), "cell")));

    bool last = false;
    std::string_view keep;
    for (std::size_t i = 1; i < cells.size(); ++i) {
      const std::string& cell = cells[i];
      const std::string_view column = i < columns_.size() ? std::string_view(columns_[i]) : "";
      if (column.empty() && !cell.empty()) fail_at(fmt::format("'{}' is under no column of the header", shown(cell)));
      if (column == "TLAST" && !cell.empty() && cell != "0" && cell != "1")
        fail_at(fmt::format("TLAST is '{}', and not 0 or 1", shown(cell)));
      if (column == "TLAST") last = cell == "1";
      if (column == "TKEEP") keep = cell;
      if (column == "D") tokens_.emplace_back(cell);
    }
    if (!keep.empty() && keep != "-1") tokens_.resize(std::min(tokens_.size(), numbers_kept(keep)));
    if (std::ranges::count(tokens_, "") > 0) fail_at("a cell under D is empty, and TKEEP does not leave it out");
    for (; repeats > 0; --repeats) add_beat(last);
  }

  /// TKEEP has a bit for each byte of a line, the first byte's lowest.
  [[nodiscard]] std::size_t numbers_kept(std::string_view keep) const {
    std::uint32_t mask = 0;
    const std::errc error = has_hex_prefix(keep) ? parse_whole(keep.substr(2), mask, 16) : parse_whole(keep, mask);
    const auto bytes = static_cast<std::size_t>(std::countr_one(mask));
    if (error != std::errc{} || mask == 0 || (mask & (mask + 1)) != 0 || bytes % sample_.number_bytes != 0)
      fail_at(fmt::format("TKEEP is '{}', and not -1 or a mask of the bytes of the line's first numbers", shown(keep)));
    return bytes / sample_.number_bytes;
  }

  static std::string counted(std::size_t count, const char* noun) {
    return std::string(libsteel::base::counted(static_cast<std::int64_t>(count), noun).view());
  }

  /// Takes the tokens as one transfer.
  void add_beat(bool ends_packet) {
    for (const std::string_view token : tokens_) file_.hexadecimal ? read_bits(token) : read_decimal(token);
    const std::size_t most = numbers_in_beat(file_);
    if (tokens_.size() > most)
      fail_at(fmt::format("the line has {} numbers, but a line of {} at {} bits has {}", tokens_.size(),
                          name_of(sample_), file_.bits, most));
    if (samples_.bytes.size() % sample_.bytes() != 0 && (most > 1 || ends_packet))
      fail_at("the line's last sample has no imaginary part");

    // Only now is it known that the line before was not the file's last.
    if (open_.numbers > 0 && (shortest_.numbers == 0 || open_.numbers < shortest_.numbers)) shortest_ = open_;
    open_ = ends_packet ? Beat{} : Beat{line_, tokens_.size()};
    if (tokens_.size() > longest_.numbers) longest_ = {line_, tokens_.size()};
    if (shortest_.numbers > 0 && shortest_.numbers < longest_.numbers) {
      line_ = shortest_.line;
      fail_at(
          fmt::format("the line has {}, but line {} has {}; only the last of a packet or of the file may have fewer",
                      counted(shortest_.numbers, "number"), longest_.line, longest_.numbers));
    }
    if (ends_packet) samples_.packet_ends.push_back(samples_.bytes.size());
    samples_.last_line = line_;
  }

  void read_bits(std::string_view token) {
    std::uint64_t bits = 0;
    const std::errc error = parse_whole(token.substr(has_hex_prefix(token) ? 2 : 0), bits, 16);
    if (error == std::errc::invalid_argument) fail_at(fmt::format("'{}' is not a hexadecimal number", shown(token)));
    if (error != std::errc{} || std::cmp_greater(std::bit_width(bits), 8 * sample_.number_bytes))
      fail_at(fmt::format("{} is out of range for {}", shown(token), name_of(sample_)));
    samples_.bytes.append(reinterpret_cast<const char*>(&bits), sample_.number_bytes);
  }

  void read_decimal(std::string_view token) {
    const std::string_view digits = token.starts_with('+') && !token.starts_with("+-") ? token.substr(1) : token;
    const auto parse = [&](auto value) {
      const std::errc error = parse_whole(digits, value);
      if (error == std::errc::invalid_argument)
        fail_at(fmt::format("'{}' is not {}{}", shown(token),
                            sample_.kind == Kind::floating ? "a number" : "a decimal integer",
                            has_hex_prefix(token) ? "; create the PLIO as hexadecimal" : ""));
      if (error != std::errc{} || !append_number(samples_.bytes, sample_, static_cast<long double>(value)))
        fail_at(fmt::format("{} is out of range for {}", shown(token), name_of(sample_)));
    };
    if (sample_.kind == Kind::floating) return parse(0.0);
    if (digits.starts_with('-')) return parse(std::int64_t{});
    parse(std::uint64_t{});
  }

  const PlioFile& file_;
  Sample sample_;
  Samples samples_;
  std::vector<std::string_view> tokens_;
  std::size_t line_ = 1, tlast_line_ = 0;
  Beat open_;                         ///< the line before, unless it ended a packet
  Beat shortest_, longest_;           ///< the shortest is of those that another follows in their packet
  std::vector<std::string> columns_;  ///< of a CSV file
  std::string separator_;
};

void format_number(std::string& text, const PlioFile& file, const char* bytes) {
  const Sample sample = file.sample;
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, sample.number_bytes);
  const unsigned unused = 64 - 8 * sample.number_bytes;
  if (file.hexadecimal)
    text += fmt::format("0x{:0{}x}", bits, 2 * sample.number_bytes);
  else if (sample.kind == Kind::floating)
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

Samples parse_plio(std::string_view text, const PlioFile& file) { return Parser(file).run(text); }

std::string format_plio(const Samples& samples, const PlioFile& file) {
  const bool csv = is_named_csv(file);
  const std::size_t numbers = numbers_in_beat(file), step = file.sample.number_bytes;
  std::string text;
  if (csv) {
    text += "CMD, ";
    for (std::size_t column = 0; column < numbers; ++column) text += "D, ";
    text += "TLAST, TKEEP\n";
  }
  auto packet_end = samples.packet_ends.begin();
  for (std::size_t first = 0, end = 0; first < samples.bytes.size(); first = end) {
    end = std::min(first + numbers * step, samples.bytes.size());
    const bool last = packet_end != samples.packet_ends.end() && *packet_end <= end;
    if (last) end = *packet_end++;
    if (csv || last) text += csv ? "DATA, " : "TLAST\n";
    for (std::size_t at = first; at < end; at += step) {
      if (at > first) text += csv ? ", " : " ";
      format_number(text, file, &samples.bytes[at]);
    }
    if (csv) {
      const std::size_t missing = numbers - (end - first) / step;
      text += fmt::format("{}, {:d}, {}", std::string(missing, ','), last,
                          missing == 0 ? "-1" : fmt::format("0x{:X}", (1U << (end - first)) - 1));
    }
    text += '\n';
  }
  return text;
}

}  // namespace steel_adf
