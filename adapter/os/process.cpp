#include "adapter/os/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <tuple>

#include "protocol/framing/text.hpp"

namespace dapdbg::os {
namespace {

namespace fs = std::filesystem;

/// Strings as the null-terminated array that `exec` takes.
class StringArray {
 public:
  explicit StringArray(std::vector<std::string> strings) : strings_(std::move(strings)) {
    for (std::string& each : strings_) pointers_.push_back(each.data());
    pointers_.push_back(nullptr);
  }
  [[nodiscard]] char* const* get() const { return pointers_.data(); }

 private:
  std::vector<std::string> strings_;
  std::vector<char*> pointers_;
};

StringArray assignments(const Environment& environment) {
  std::vector<std::string> strings;
  for (const auto& [name, value] : environment) strings.emplace_back(name).append("=" + value);
  return StringArray(std::move(strings));
}

void close_all_but(const std::vector<int>& keep) {
  std::vector<int> descriptors;
  for (const fs::path& entry : fs::directory_iterator("/proc/self/fd")) {
    descriptors.push_back(framing::parse_number<int>(entry.filename().string()).value_or(-1));
  }
  for (const int descriptor : descriptors) {
    if (std::ranges::find(keep, descriptor) == keep.end()) close(descriptor);
  }
  // Whichever of the standard three were closed must not be taken by a socket.
  int filler = 0;
  while (filler >= 0 && filler <= STDERR_FILENO) filler = open("/dev/null", O_RDWR);
  close(filler);
}

/// Each process of the job takes one descriptor.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Runs between fork and exec, where another thread may have held any lock: it must not allocate.
bool prepare_child(const std::string& folder, const Descriptor& output, const Descriptor& errors) {
  for (int number = 1; number < NSIG; ++number) std::ignore = std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  close(STDIN_FILENO);
  return setsid() >= 0 && open("/dev/null", O_RDONLY) == STDIN_FILENO &&
         dup2(output.get(), STDOUT_FILENO) >= 0 && dup2(errors.get(), STDERR_FILENO) >= 0 &&
         (folder.empty() || chdir(folder.c_str()) == 0) &&
         sigprocmask(SIG_SETMASK, &none, nullptr) == 0;
}

/// From Linux 5.3, whose number older headers lack. It is the same on every processor.
constexpr long kPidfdOpen = 434;

bool adopts_orphans() {
  int is_subreaper = 0;
  return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper != 0);
}

struct ExitWatch {
  void await() {
    if (watch) {
      watch->when_readable([this] { check(true); });
    } else {
      poll = loop.after(std::chrono::milliseconds(100), [this] { check(false); });
    }
  }

  void check(bool has_exited) {
    int status = 0;
    const pid_t reaped = waitpid(pid, &status, has_exited ? 0 : WNOHANG);
    if (reaped == pid || has_exited || (kill(pid, 0) != 0 && errno == ESRCH)) {
      std::exchange(callback, nullptr)(reaped == pid ? std::optional(status) : std::nullopt);
    } else {
      await();
    }
  }

  Loop& loop;
  pid_t pid;
  std::function<void(std::optional<int>)> callback;
  Descriptor handle{static_cast<int>(syscall(kPidfdOpen, pid, 0))};
  std::shared_ptr<Loop::Watch> watch = handle ? loop.watch(handle.get()) : nullptr;
  Ticket poll = nullptr;
};

}  // namespace

Environment own_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::optional<std::string> find_executable(const std::string& name,
                                           const std::string& search_path) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string_view folder :
       framing::split(is_path ? std::string_view() : search_path, ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (std::error_code unknown;
        fs::is_regular_file(candidate, unknown) && access(candidate.c_str(), X_OK) == 0) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

std::string own_executable() { return fs::read_symlink("/proc/self/exe"); }

// Not posix_spawn, which cannot set the child's folder before glibc 2.29.
pid_t spawn(const Command& command, const Descriptor& output, const Descriptor& errors) {
  const std::string& program = command.arguments.front();
  const StringArray arguments(command.arguments);
  const StringArray environment = assignments(command.environment);
  Pipe failure;

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // None of our handlers may run in the child.
  const pid_t pid = fork();
  int cause = errno;
  if (pid == 0) {
    if (prepare_child(command.folder, output, errors)) {
      execve(program.c_str(), arguments.get(), environment.get());
    }
    cause = errno;
    std::ignore = write(failure.write.get(), &cause, sizeof cause);
    _exit(127);
  }
  failure.write = {};
  const bool has_failed = pid < 0 || read(failure.read.get(), &cause, sizeof cause) > 0;
  if (has_failed && pid > 0) waitpid(pid, nullptr, 0);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (has_failed) throw std::system_error(cause, std::generic_category(), "cannot run " + program);
  return pid;
}

void become(const Command& command) {
  const std::string& program = command.arguments.front();
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0) {
    execve(program.c_str(), StringArray(command.arguments).get(),
           assignments(command.environment).get());
  }
  throw last_error("cannot run " + program);
}

void run_detached(const std::vector<int>& keep, const std::function<void()>& work) {
  // An orphan would come back to us. `wait` does not see a child that has no exit signal.
  const bool stays = adopts_orphans();
  const pid_t middle = stays ? static_cast<pid_t>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L)) : fork();
  if (middle < 0) throw last_error("cannot start the adapter");
  if (middle == 0) {
    setsid();
    if (const pid_t last = stays ? 0 : fork(); last != 0) _exit(last < 0 ? 1 : 0);
    try {
      close_all_but(keep);
      allow_many_descriptors();
      work();
    } catch (...) {
      _exit(1);  // The caller's own handlers must not run twice.
    }
    _exit(0);
  }
  if (stays) return;
  int status = 0;
  while (waitpid(middle, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) throw std::runtime_error("cannot start the adapter: out of processes");
}

Ticket when_exited(Loop& loop, pid_t pid, std::function<void(std::optional<int>)> callback) {
  auto watch = std::make_shared<ExitWatch>(ExitWatch{loop, pid, std::move(callback)});
  watch->await();
  return watch;
}

}  // namespace dapdbg::os
