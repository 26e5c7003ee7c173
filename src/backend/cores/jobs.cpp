#include "backend/cores/jobs.hpp"

#include "backend/cores/cache.hpp"
#include "backend/cores/process.hpp"
#include "base/disk.hpp"
#include "base/messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <exception>
#include <filesystem>
#include <thread>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_complaint = 6000;

std::string key_of(const Toolchain& toolchain, const Job& job) {
  constexpr const char* entry_format = "2";
  std::string parts = entry_format + digest(toolchain.compiler) + digest(toolchain.identity);
  for (const std::string& argument : job.arguments) parts += digest(argument);
  for (const auto& [name, content] : job.files) parts += digest(name) + digest(content);
  return digest(parts);
}

/// The files that a Make rule depends on, but for the job's own.
std::vector<std::string> headers_in(std::string_view rule, const Job& job, const std::string& folder) {
  std::vector<std::string> headers;
  std::string word;
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\\t" || pair == "\\#" || pair == "$$") {
      word += rule[++at];
    } else if (pair != "\\\n" && rule[at] != ' ' && rule[at] != '\n') {
      word += rule[at];
    } else if (!word.empty()) {
      if (!job.files.contains(fs::path(word).lexically_normal())) headers.push_back(fs::path(folder) / word);
      word.clear();
    }
  }
  return headers;
}

std::string shortened(std::string_view complaint) {
  if (complaint.size() <= max_complaint) return std::string(complaint.substr(0, complaint.find_last_not_of('\n') + 1));
  return fmt::format("{}\n...", complaint.substr(0, std::min(complaint.rfind('\n', max_complaint), max_complaint)));
}

auto run_compiler(const Toolchain& toolchain, const Job& job, std::vector<std::string> command,
                  const std::string& folder) {
  auto outcome = run(command, folder);
  const auto& [succeeded, complaint] = outcome;
  if (succeeded || !job.includes || !toolchain.second_compiler) return outcome;
  const std::optional<std::string> second = toolchain.second_compiler(complaint);
  if (!second || *second == toolchain.compiler) return outcome;
  command.front() = *second;
  return run(command, folder);
}

/// Returns the report, a zero byte and the product's own bytes, as the cache keeps them.
std::string run_job(const Toolchain& toolchain, const Job& job, const Cache& cache, const std::string& key) {
  const TempDir temp_dir = cache.temp_dir();
  const std::string& folder = temp_dir.path();
  std::error_code ignored;
  for (const auto& [name, content] : job.files) {
    fs::create_directories((fs::path(folder) / name).parent_path(), ignored);
    cache.write(fs::path(folder) / name, content);
  }
  const fs::file_time_type started = fs::last_write_time(folder, ignored);

  std::vector<std::string> command{toolchain.compiler, "-o", "product"};
  if (job.includes) command.insert(command.end(), {"-MD", "-MF", "headers"});
  command.insert(command.end(), job.arguments.begin(), job.arguments.end());
  const auto [succeeded, complaint] = run_compiler(toolchain, job, std::move(command), folder);
  if (!succeeded) {
    for (const int code : {ENOSPC, EDQUOT})
      if (const std::string full = std::generic_category().message(code); complaint.find(full) != std::string::npos)
        cache.refuse(full);
    if (const std::string sentence = job.explain ? job.explain(complaint) : ""; !sentence.empty()) fail("{}", sentence);
    fail("{}:\n{}", job.blame(complaint), shortened(complaint));
  }

  if (job.includes && !complaint.empty()) fmt::print(stderr, "{}\n", shortened(complaint));
  std::string product = try_read_file(folder + "/product.su").value_or("") + '\0' + read_file(folder + "/product");
  const std::vector<std::string> headers = headers_in(job.includes ? read_file(folder + "/headers") : "", job, folder);
  // The product may hold the old content of a header that was saved while the compiler ran.
  const auto saved_meanwhile = [&](const std::string& header) {
    const fs::file_time_type saved = fs::last_write_time(header, ignored);
    return saved > started && saved <= fs::file_time_type::clock::now();
  };
  if (std::ranges::none_of(headers, saved_meanwhile)) cache.store(key, headers, job.folders, product);
  return product;
}

/// Calls `work` on each index below `count` until one throws, and returns the exception of the lowest.
std::exception_ptr in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(count, std::thread::hardware_concurrency()))
      helpers.emplace_back(serve);
    serve();
  }
  for (const std::exception_ptr& failure : failures)
    if (failure) return failure;
  return nullptr;
}

}  // namespace

std::vector<Product> run_jobs(const Toolchain& toolchain, const std::vector<Job>& jobs) {
  Cache cache;
  std::vector<std::string> keys;
  std::vector<std::size_t> missing;
  std::map<std::string, std::string> products;
  for (const Job& job : jobs) {
    const std::string& key = keys.emplace_back(key_of(toolchain, job));
    if (products.contains(key)) continue;
    std::optional<std::string> found = cache.find(key);
    if (!found) missing.push_back(keys.size() - 1);
    products[key] = std::move(found).value_or("");
  }

  if (!missing.empty()) {
    const std::exception_ptr failure = in_parallel(missing.size(), [&](std::size_t index) {
      const std::string& key = keys[missing[index]];
      products.at(key) = run_job(toolchain, jobs[missing[index]], cache, key);
    });
    cache.trim();  // after a failure too: other jobs may have stored, or the disk may be full
    if (failure) std::rethrow_exception(failure);
  }

  std::vector<Product> ordered;
  ordered.reserve(keys.size());
  for (const std::string& key : keys) {
    const std::string& entry = products.at(key);
    const std::size_t end = entry.find('\0');
    ordered.push_back({entry.substr(end + 1), entry.substr(0, end)});
  }
  return ordered;
}

}  // namespace libsteel::backend
