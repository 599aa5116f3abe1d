#include "runtime/os/tasks.hpp"

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <vector>

#include "runtime/os/files.hpp"
#include "runtime/os/memory.h"
#include "runtime/os/threads.hpp"

namespace dapdbg::os {
namespace {

/// The process whose first thread is ending. Its children inherit the number, but not its meaning.
std::atomic<pid_t> leaderless{0};

std::string read_fact(std::int32_t task, const char* name) {
  return read_file("/proc/self/task/" + std::to_string(task) + "/" + name).value_or("");
}

/// Those other than the calling one. Empty if they cannot be listed.
std::vector<std::int32_t> list_tasks() {
  std::vector<std::int32_t> tasks;
  with_a_descriptor([&] {
    DIR* folder = opendir("/proc/self/task");
    if (folder == nullptr) return false;
    while (const dirent* entry = readdir(folder)) {
      const auto task = static_cast<std::int32_t>(std::strtol(entry->d_name, nullptr, 10));
      if (task != 0 && task != syscall(SYS_gettid)) tasks.push_back(task);
    }
    closedir(folder);
    return true;
  });
  return tasks;
}

}  // namespace

std::int32_t task_of(pthread_t thread) {
  // The C library reads the id from the start of the thread's descriptor, which is unmapped when
  // the thread ends. So it is given a copy.
  alignas(64) std::array<std::byte, 1024> copy{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (!dapdbg_read_memory(reinterpret_cast<void*>(thread), copy.data(), copy.size())) return 0;
  return thread_id(reinterpret_cast<pthread_t>(copy.data()));
}

bool task_exists(std::int32_t task) { return syscall(SYS_tgkill, getpid(), task, 0) == 0; }

bool is_our_task(std::int32_t task) { return read_fact(task, "comm").starts_with("dapdbg "); }

void watch_for_own_end() {
  struct Sentinel {
    ~Sentinel() { leaderless = getpid(); }
  };
  [[maybe_unused]] thread_local const Sentinel sentinel;
}

bool only_our_tasks_remain() {
  if (leaderless != getpid()) return false;
  const std::vector<std::int32_t> tasks = list_tasks();
  return !tasks.empty() && std::ranges::all_of(tasks, [](std::int32_t task) {
    // The first thread stays listed, as a zombie.
    const bool has_ended =
        task == getpid() && read_fact(task, "stat").find(") Z ") != std::string::npos;
    return has_ended || is_our_task(task);
  });
}

Sleep sleep_of(std::int32_t task) {
  const std::string call = read_fact(task, "syscall");  // "running", or a number and arguments.
  char* arguments = nullptr;
  const long number = std::strtol(call.c_str(), &arguments, 10);
  // A process that has given up root may not read that file.
  if (call.empty()) return {.is_asleep = read_fact(task, "stat").find(") R ") == std::string::npos};
  if (arguments == call.c_str()) return {};
  return {.is_asleep = true,
          .futex = number == SYS_futex ? std::strtoull(arguments, nullptr, 16) : 0};
}

}  // namespace dapdbg::os
