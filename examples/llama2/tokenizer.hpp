// A tokenizer of llama2.c: the length of the longest piece, and then each token's score, length and bytes.
#pragma once

#include "reader.hpp"

#include <charconv>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace llama2 {

/// Byte-pair encoding, as SentencePiece has it. A token spelled `<0x0A>` stands for that one byte.
class Tokenizer {
 public:
  static constexpr int start = 1, end = 2;

  Tokenizer(Reader file, int vocabulary) {
    if (vocabulary <= end) file.refuse("cannot serve a model with no tokens for the start and the end of a text");
    file.next<std::int32_t>();
    for (int token = 0; token < vocabulary; ++token) {
      if (file.bytes_left() == 0)
        file.refuse("has " + std::to_string(token) + " tokens, but the model has " + std::to_string(vocabulary));
      scores_.push_back(file.next<float>());
      const auto length = file.next<std::uint32_t>();
      if (length > file.bytes_left())
        file.refuse("ends inside token " + std::to_string(token) + ", or is no tokenizer");
      std::string& piece = pieces_.emplace_back(length, '\0');
      file.read(piece.data(), length);
      tokens_.emplace(piece, token);
    }
    if (file.bytes_left() > 0) file.refuse("has more than the model's " + std::to_string(vocabulary) + " tokens");
  }

  /// The start token, and then those of the text with a space before it.
  [[nodiscard]] std::vector<int> encode(const std::string& text) const {
    std::vector<int> tokens = characters(text.empty() ? text : " " + text);
    while (merge_best_pair(tokens)) continue;
    tokens.insert(tokens.begin(), start);
    return tokens;
  }

  [[nodiscard]] std::string decode(int token) const {
    const std::string& piece = pieces_[token];
    unsigned char byte = 0;
    if (piece.size() != 6 || !piece.starts_with("<0x") ||
        std::from_chars(&piece[3], &piece[5], byte, 16).ptr != &piece[5])
      return piece;
    return {static_cast<char>(byte)};
  }

 private:
  /// A token for each character of UTF-8, or for each byte of one that has none.
  [[nodiscard]] std::vector<int> characters(const std::string& text) const {
    std::vector<int> tokens;
    for (std::size_t first = 0, last = 0; first < text.size(); first = last) {
      for (++last; last < text.size() && (text[last] & 0xC0) == 0x80;) ++last;
      const std::string character = text.substr(first, last - first);
      if (const auto whole = tokens_.find(character); whole != tokens_.end()) {
        tokens.push_back(whole->second);
        continue;
      }
      for (const unsigned char byte : character) {
        const char* const digits = "0123456789ABCDEF";
        const auto single = tokens_.find({'<', '0', 'x', digits[byte / 16], digits[byte % 16], '>'});
        if (single == tokens_.end()) throw std::runtime_error("the tokenizer has no token for '" + character + "'");
        tokens.push_back(single->second);
      }
    }
    return tokens;
  }

  /// Of the neighbours that spell a token together, joins the first pair with the highest score.
  bool merge_best_pair(std::vector<int>& tokens) const {
    int best = -1, place = 0;
    for (int i = 0; i + 1 < std::ssize(tokens); ++i) {
      const auto both = tokens_.find(pieces_[tokens[i]] + pieces_[tokens[i + 1]]);
      if (both == tokens_.end() || (best >= 0 && scores_[both->second] <= scores_[best])) continue;
      best = both->second;
      place = i;
    }
    if (best < 0) return false;
    tokens[place] = best;
    tokens.erase(tokens.begin() + place + 1);
    return true;
  }

  std::vector<std::string> pieces_;
  std::vector<float> scores_;
  std::unordered_map<std::string, int> tokens_;
};

}  // namespace llama2
