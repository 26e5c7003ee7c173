#include "backend/cores/identity.hpp"

#include "support/setting.hpp"
#include "support/support.hpp"

#include <filesystem>

namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;

struct Compilers : test::TemporaryFolder {
  test::Setting cache{"STEEL_CACHE", *this / "cache"};

  void install(const std::string& name, const std::string& script) const {
    fs::create_directories(fs::path(*this / name).parent_path());
    test::write_text(*this / name, "#!/bin/sh\n" + script + "\n");
    fs::permissions(*this / name, fs::perms::owner_all);
  }
  void link(const std::string& name, const std::string& target) const {
    fs::remove(*this / name);
    fs::create_symlink(*this / target, *this / name);
  }
  [[nodiscard]] bool noticed(const std::string& compiler, const auto& change) const {
    const std::string before = identify(*this / compiler);
    REQUIRE(identify(*this / compiler) == before);
    change();
    return identify(*this / compiler) != before;
  }
};

TEST_CASE_FIXTURE(Compilers, "a compiler that changes is noticed behind a link, a script or a launcher") {
  install("real/one", ": 1");
  install("real/two", ": 2");
  link("real/cxx", "real/one");
  const test::Setting search{"PATH", *this / "front:" + *this / "real"};
  const auto relink = [&] { link("real/cxx", "real/two"); };
  SUBCASE("a link") { CHECK(noticed("real/cxx", relink)); }
  SUBCASE("a script") {
    install("wrapper", "exec cxx \"$@\"; ./wrapper; ././wrapper");
    CHECK(noticed("wrapper", relink));
  }
  SUBCASE("a launcher") {
    install("front/cxx", "");
    CHECK(noticed("front/cxx", relink));
  }
  SUBCASE("a program that only the driver knows") {
    install("hidden/cc1plus", "");
    install("driver", "printf x >> '" + *this / "runs'; printf ' \"%s/%s%s\" -quiet' '" + path() + "' hidden/cc 1plus");
    CHECK(noticed("driver", [&] { install("hidden/cc1plus", ": newer"); }));
    CHECK(test::read_text(*this / "runs") == "xx");  // once for each compiler, of three looks
  }
}

}  // namespace
}  // namespace libsteel::backend
