#include "adapter/inject/remote_exec.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "adapter/inject/error.hpp"
#include "adapter/inject/procfs.hpp"

namespace dapdbg::inject {
namespace {

using namespace std::chrono_literals;

constexpr int kOptedOut = 3;
constexpr const char* kCaller = R"(
import sys
try:
    sys.remote_exec(int(sys.argv[1]), sys.argv[2])
except RuntimeError as error:
    sys.exit(3 if "not enabled" in str(error) else 1)
)";

/// The caller must be of the target's very version, so the target's own executable serves. But we
/// run neither another user's program with our rights, nor an application that embeds Python.
std::optional<std::filesystem::path> interpreter_of(pid_t pid) {
  std::error_code unreadable;
  const auto executable = std::filesystem::read_symlink(proc_path(pid, "exe"), unreadable);
  const bool suitable =
      owner_of(pid) == geteuid() && executable.filename().native().starts_with("python");
  return suitable ? std::optional(executable) : std::nullopt;
}

/// The exit code of a command run with no input or output, if it exits in time.
std::optional<int> run_quietly(std::vector<std::string> command, const Deadline& deadline) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  pid_t child = 0;
  const int failure =
      posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return std::nullopt;

  int status = 0;
  pid_t reaped = 0;
  while ((reaped = waitpid(child, &status, WNOHANG)) == 0) {
    if (deadline.passed()) kill(child, SIGKILL);
    std::this_thread::sleep_for(2ms);
  }
  return reaped == child && WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

std::optional<int> call(pid_t pid, const std::filesystem::path& script, const Deadline& deadline) {
  const auto python = interpreter_of(pid);
  if (!python) return std::nullopt;
  return run_quietly({*python, "-I", "-S", "-c", kCaller, std::to_string(pid), script}, deadline);
}

}  // namespace

bool request_remote_exec(pid_t pid, const std::filesystem::path& script, const Deadline& deadline) {
  const auto exit_code = call(pid, script, deadline);
  if (exit_code == kOptedOut) {
    throw Error("it was started with PYTHON_DISABLE_REMOTE_DEBUG or -X disable-remote-debug");
  }
  return exit_code == 0;
}

void withdraw_remote_exec(pid_t pid) { call(pid, "/dev/null", Deadline(5s, {})); }

}  // namespace dapdbg::inject
