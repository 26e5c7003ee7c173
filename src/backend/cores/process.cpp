#include "backend/cores/process.hpp"

#include "backend/disk.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>

namespace steel::backend {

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
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  // In memory, so that a compiler can still say that the disk is full.
  const int output = memfd_create("steel-log", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  int code = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);

  int status = 0;
  while (code == 0 && waitpid(child, &status, 0) < 0) code = errno == EINTR ? 0 : errno;
  std::string log = try_read_file(fmt::format("/proc/self/fd/{}", output)).value_or("");
  close(output);

  if (code != 0) return {false, fmt::format("cannot run '{}': {}", command[0], std::generic_category().message(code))};
  if (status == 0 || !log.empty()) return {status == 0, std::move(log)};
  return {false, WIFSIGNALED(status) ? fmt::format("'{}' was ended by signal {}", command[0], WTERMSIG(status))
                                     : fmt::format("'{}' exited with status {}", command[0], WEXITSTATUS(status))};
}

}  // namespace steel::backend
