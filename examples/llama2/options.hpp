#pragma once

#include <steel/expr/module.hpp>

#include <charconv>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace llama2 {

inline constexpr const char* usage = R"(usage: llama2 CHECKPOINT TOKENIZER [OPTION...]
  --prompt TEXT   how the text starts
  --steps N       stop after so many tokens, the prompt's included (default: 256, or the model's context)
  --format NAME   of the matrices: bf16 (default), f16, f32, q8_0, q6_k, q5_k, q4_k, q4_1 or q4_0
  --evaluate      run on the host, and not on the device
With no arguments, it checks itself on a small random model.
)";

struct Options {
  using Format = steel::expr::Format;

  std::vector<std::string> files;
  std::string prompt;
  int steps = 256;
  Format format = Format::bf16;
  bool on_host = false;

  explicit Options(const std::vector<std::string>& words) {
    for (auto word = words.begin(); word != words.end(); ++word) {
      const std::string& name = *word;
      const auto value = [&]() -> const std::string& {
        if (++word == words.end()) throw std::runtime_error(name + " needs a value");
        return *word;
      };
      if (name == "--prompt")
        prompt = value();
      else if (name == "--steps")
        steps = count_of(value());
      else if (name == "--format")
        format = format_of(value());
      else if (name == "--evaluate")
        on_host = true;
      else if (name.starts_with("--"))
        throw std::runtime_error("there is no option " + name + "; see --help");
      else
        files.push_back(name);
    }
    if (files.size() != 2) throw std::runtime_error("name one checkpoint and one tokenizer; see --help");
  }

 private:
  static int count_of(const std::string& word) {
    int count = 0;
    const char* const end = word.data() + word.size();
    if (std::from_chars(word.data(), end, count).ptr != end || count < 1)
      throw std::runtime_error("--steps needs a positive number, not '" + word + "'");
    return count;
  }

  static Format format_of(const std::string& name) {
    const std::map<std::string, Format> all{{"bf16", Format::bf16}, {"f16", Format::f16},   {"f32", Format::f32},
                                            {"q8_0", Format::q8_0}, {"q6_k", Format::q6_k}, {"q5_k", Format::q5_k},
                                            {"q4_k", Format::q4_k}, {"q4_1", Format::q4_1}, {"q4_0", Format::q4_0}};
    if (!all.contains(name)) throw std::runtime_error("there is no format '" + name + "'; see --help");
    return all.at(name);
  }
};

}  // namespace llama2
