#include "backend/cores/jobs.hpp"

#include "support/setting.hpp"
#include "support/support.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

/// A cache of its own, and a compiler that counts its runs, does what its input says, and prints the header.
struct Bench {
  test::TemporaryFolder folder;
  std::string cache = folder / "it's a \"cache\"";
  std::string header = folder / "a $header #1.h";
  test::Setting setting{"STEEL_CACHE", cache};
  Toolchain toolchain{"the bench", folder / "compiler", {}, {}, "one", nullptr};

  Bench() {
    test::write_text(header, "old");
    test::write_text(folder / "runs", "");
    test::write_text(toolchain.compiler, R"sh(#!/bin/sh
here=$(dirname "$0")
header="$here/a \$header #1.h"
printf x >> "$here/runs"
printf 'product: input \\\n %s/a\\ $$header\\ \\#1.h\n' "$here" > headers
{ cat "$header"; . ./input; } > product
)sh");
    fs::permissions(toolchain.compiler, fs::perms::owner_all);
  }

  [[nodiscard]] Texts run(const Texts& inputs) const {
    std::vector<Job> jobs;
    for (const std::string& input : inputs)
      jobs.push_back({{{"input", input}}, {}, true, [](std::string_view) { return "it failed"; }});
    Texts products;
    for (const Product& product : run_jobs(toolchain, jobs)) products.push_back(product.bytes);
    return products;
  }
  [[nodiscard]] std::size_t runs() const { return test::read_text(folder / "runs").size(); }
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(cache), {}}; }
};

TEST_CASE_FIXTURE(Bench, "a job runs again only when something that went into it has changed") {
  CHECK(run({"printf a", "printf b", "printf a"}) == Texts{"olda", "oldb", "olda"});
  CHECK(runs() == 2);
  test::write_text(header, "old");
  CHECK(run({"printf b"}) == Texts{"oldb"});
  CHECK(runs() == 2);

  const fs::file_time_type saved = fs::last_write_time(header);
  test::write_text(header, "new");
  fs::last_write_time(header, saved);
  CHECK(run({"printf b"}) == Texts{"newb"});
  toolchain.identity = "two";
  CHECK(run({"printf b"}) == Texts{"newb"});
  CHECK(runs() == 4);
}

TEST_CASE_FIXTURE(Bench, "a header that is saved during a job is not taken for the one that the job read") {
  const std::string input = "sleep 0.03; printf new > \"$header\"";
  CHECK(run({input}) == Texts{"old"});
  CHECK(run({input}) == Texts{"new"});
}

TEST_CASE_FIXTURE(Bench, "a damaged entry is rebuilt") {
  CHECK(run({"printf a"}) == Texts{"olda"});
  const std::string entry = files().at(0);
  const std::string whole = test::read_text(entry);
  for (const std::string& damaged : {std::string(), whole.substr(0, 40), whole.substr(0, whole.size() - 1) + "b"}) {
    test::write_text(entry, damaged);
    CHECK(run({"printf a"}) == Texts{"olda"});
    CHECK(test::read_text(entry) == whole);
  }
  fs::remove(entry);
  fs::create_directories(entry + "/a folder");
  CHECK(run({"printf a"}) == Texts{"olda"});
  CHECK(test::read_text(entry) == whole);
}

TEST_CASE_FIXTURE(Bench, "a failed job gives its complaint and leaves nothing") {
  CHECK_ERROR(run({"echo no good >&2; exit 1"}), "it failed:\nno good");
  CHECK_ERROR(run({"kill -9 $$"}), "was ended by signal 9");
  CHECK(files().empty());
}

TEST_CASE_FIXTURE(Bench, "processes share a cache, and one that is killed harms no other") {
  const auto start = [&](const std::string& input) {
    const pid_t child = fork();
    if (child != 0) return child;
    const test::Setting victim{"VICTIM", std::to_string(getpid())};
    _exit(run({input}) == Texts{"olda"} ? 0 : 1);
  };
  const auto finish = [](pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  };
  const std::string killing_once = R"(printf a; if mkdir "$here/once" 2>/dev/null; then kill -9 $VICTIM; fi)";
  CHECK(finish(start(killing_once)) == SIGKILL);
  const pid_t first = start(killing_once);
  const pid_t second = start(killing_once);
  CHECK(finish(first) == 0);
  CHECK(finish(second) == 0);

  REQUIRE(files().size() == 2);  // the entry, and the killed process's folder
  for (const fs::path& file : files()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::days{1});
  CHECK(run({"printf b"}) == Texts{"oldb"});
  CHECK(std::ranges::none_of(files(), [](const fs::path& file) { return fs::is_directory(file); }));
}

TEST_CASE_FIXTURE(Bench, "the cache keeps to its limit, and removes only its own least used entries") {
  const test::Setting limit{"STEEL_CACHE_MIB", "1"};
  fs::create_directory(cache);
  test::write_text(cache + "/mine", std::string(2 << 20, 'x'));
  const auto large = [&](const char* name) {
    usleep(10000);  // files' times are coarse
    return run({std::string("head -c 400000 /dev/zero #") + name}).at(0).size();
  };
  for (const char* name : {"a", "b", "a", "c", "a"}) CHECK(large(name) == 400003);
  CHECK(runs() == 3);
  CHECK(files().size() == 3);
  CHECK(fs::exists(cache + "/mine"));

  CHECK_ERROR(run({"head -c 400000 /dev/zero #d", "sleep 0.05; exit 1"}), "it failed");
  CHECK(files().size() == 3);
}

/// Whether `action` returns true in a process of its own.
bool holds_apart(const auto& action) {
  const pid_t child = fork();
  if (child == 0) _exit(action() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_CASE_FIXTURE(Bench, "a read-only cache serves what it holds, and refuses to build") {
  CHECK(run({"printf a"}) == Texts{"olda"});
  using enum fs::perms;
  for (const fs::path& file : {fs::path(folder.path()), fs::path(header), files().at(0)})
    fs::permissions(file, others_read | others_exec, fs::perm_options::add);
  fs::permissions(cache, all & ~(owner_write | group_write | others_write));
  CHECK(holds_apart([&] {
    constexpr uid_t nobody = 65534;  // permissions do not stop root
    if (geteuid() == 0 && (setgid(nobody) != 0 || setuid(nobody) != 0)) return false;
    return run({"printf a"}) == Texts{"olda"} &&
           test::error_of([&] { (void)run({"printf b"}); }).starts_with("the build cache '" + cache + "' cannot be");
  }));
  fs::permissions(cache, owner_all);
  CHECK(runs() == 1);
}

TEST_CASE_FIXTURE(Bench, "a cache that runs out of room says so, and keeps no part of a file") {
  // The first job's input does not fit. The second's product does, but not as an entry.
  for (const std::string& input : {"#" + std::string(5000, 'x'), std::string("head -c 4090 /dev/zero")}) {
    CHECK(holds_apart([&] {
      const rlimit small{4096, 4096};
      if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &small) != 0) return false;
      return test::error_of([&] { (void)run({input}); }).starts_with("the build cache '" + cache + "' cannot be");
    }));
    CHECK(files().empty());
    CHECK(run({input}).at(0).starts_with("old"));
    fs::remove_all(cache);
  }
}

TEST_CASE_FIXTURE(Bench, "a cache that cannot be used says why") {
  CHECK_ERROR(run({"echo product: No space left on device >&2; exit 1"}), cache + "' cannot be written (No space");
  fs::remove(cache);
  test::write_text(cache, "a file");
  CHECK_ERROR(run({"printf a"}), "the build cache '" + cache + "' cannot be written");
  const test::Setting limit{"STEEL_CACHE_MIB", "lots"};
  CHECK_ERROR(run({"printf a"}), "STEEL_CACHE_MIB is 'lots'");
}

}  // namespace
}  // namespace libsteel::backend
