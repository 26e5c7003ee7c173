#include "backend/cores/process.hpp"

#include "base/disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>

namespace libsteel::backend {

std::vector<std::string> find_programs(const std::string& name) {
  std::vector<std::string> found;
  const char* search = std::getenv("PATH");
  std::istringstream folders(name.find('/') != std::string::npos ? "." : search != nullptr ? search : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code ignored;
    const std::filesystem::path path = std::filesystem::absolute(std::filesystem::path(folder) / name, ignored);
    if (std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) found.push_back(path);
  }
  return found;
}

std::optional<std::string> find_program(const std::string& name) {
  const std::vector<std::string> found = find_programs(name);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

Outcome run(const std::vector<std::string>& command, const std::string& folder) {
  // A program that ignores SIGCHLD, or reaps all its children, leaves no status to wait for. So a shell writes it down.
  std::vector<const char*> arguments{"/bin/sh", "-c", R"("$@" 3>&-; echo $? >&3)", "steel"};
  for (const std::string& argument : command) arguments.push_back(argument.c_str());
  arguments.push_back(nullptr);

  // In memory, so that a compiler can still say that the disk is full.
  const int output = memfd_create("steel-log", MFD_CLOEXEC), status = memfd_create("steel-status", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, status, 3);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int code =
      posix_spawn(&child, arguments[0], &actions, &attributes, const_cast<char**>(arguments.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  while (code == 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;

  const auto take = [](int file) {
    std::string content = try_read_file(fmt::format("/proc/self/fd/{}", file)).value_or("");
    close(file);
    return content;
  };
  std::string log = take(output);
  const std::string result = take(status);
  if (code != 0) return {false, fmt::format("cannot run '{}': {}", command[0], std::generic_category().message(code))};
  constexpr int signalled = 128;  // as a shell counts
  const int number = result.empty() ? signalled + SIGKILL : std::stoi(result);
  if (number > signalled)
    return {false, fmt::format("'{}' was ended by signal {}\n{}", command[0], number - signalled, log)};
  if (number == 0 || !log.empty()) return {number == 0, std::move(log)};
  return {false, fmt::format("'{}' exited with status {}", command[0], number)};
}

}  // namespace libsteel::backend
