#include "runtime/os/keeper.hpp"

#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <memory>

#include "runtime/os/threads.hpp"

namespace dapdbg::os {
namespace {

/// All is prepared here, so that the keeper takes no lock that its death could leave held.
struct Keeper {
  Command command;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
  std::vector<char> stack = std::vector<char>(std::size_t{64} << 10);
  std::atomic<int> error{ECHILD};
  Bell started;
};

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), [](std::string& each) { return each.data(); });
  return pointers;
}

void close_every_descriptor() {
  constexpr long kCloseRange = 436;  // From Linux 5.9, with one number on every processor.
  if (syscall(kCloseRange, 0, ~0U, 0) == 0) return;
  const long end = std::min(sysconf(_SC_OPEN_MAX), 1L << 20);
  for (int descriptor = 0; descriptor < end; ++descriptor) close(descriptor);
}

int keep(void* argument) {
  auto& keeper = *static_cast<Keeper*>(argument);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  signal(SIGCHLD, SIG_DFL);  // NOLINT(cert-err33-c)
  keeper.error = posix_spawn(nullptr, keeper.arguments.front(), &keeper.actions, &keeper.attributes,
                             keeper.arguments.data(), keeper.environment.data());
  close_every_descriptor();
  keeper.started.ring();
  while (syscall(SYS_wait4, -1, nullptr, 0, nullptr) > 0) {
  }
  return 0;
}

/// The keeper uses the thread-local storage of this thread, which therefore only waits for it.
void host(Keeper& keeper) {
  const pid_t pid = clone(keep, keeper.stack.data() + keeper.stack.size(), CLONE_VM, &keeper);
  if (pid < 0) keeper.error = errno;
  while (pid > 0 && syscall(SYS_wait4, pid, nullptr, __WCLONE, nullptr) < 0 && errno == EINTR) {
  }
  keeper.started.ring();  // In case it never did.
}

}  // namespace

bool adopts_orphans() {
  int is_subreaper = 0;
  return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper != 0);
}

int spawn_under_keeper(Command command) {
  const auto keeper = std::make_shared<Keeper>();
  keeper->command = std::move(command);
  keeper->arguments = pointers_to(keeper->command.arguments);
  keeper->environment = pointers_to(keeper->command.environment);
  posix_spawn_file_actions_init(&keeper->actions);
  for (int number = 0; const int descriptor : keeper->command.descriptors) {
    posix_spawn_file_actions_adddup2(&keeper->actions, descriptor, number++);
  }
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_init(&keeper->attributes);
  posix_spawnattr_setsigmask(&keeper->attributes, &none);
  posix_spawnattr_setflags(&keeper->attributes, POSIX_SPAWN_SETSIGMASK);

  if (start_thread("dapdbg keeper", Stack::kNoPython, [keeper] { host(*keeper); })) {
    while (keeper->started.wait(std::chrono::seconds(1)) != Bell::Wait::kRung) {
    }
  } else {
    keeper->error = EAGAIN;
  }
  posix_spawnattr_destroy(&keeper->attributes);
  posix_spawn_file_actions_destroy(&keeper->actions);
  return keeper->error;
}

}  // namespace dapdbg::os
