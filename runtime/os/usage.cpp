#include "runtime/os/usage.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>

#include "runtime/os/files.hpp"

namespace dapdbg::os {
namespace {

std::int64_t read_clock(clockid_t clock) {
  timespec now{};
  return clock_gettime(clock, &now) == 0 ? (now.tv_sec * 1'000'000'000) + now.tv_nsec : 0;
}

/// The number that follows the first `label` in a file. "" is the file's start.
std::int64_t number_after(const std::string& path, std::string_view label) {
  const std::string text = read_file(path).value_or("");
  const std::size_t found = text.find(label);
  return found == std::string::npos ? 0 : std::strtoll(&text[found + label.size()], nullptr, 10);
}

}  // namespace

std::int64_t clock_offset() { return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC); }

std::int64_t cpu_time_of(std::int32_t task) {
  constexpr unsigned kOfOneThread = 6;  // See `thread_id`, which does the reverse.
  return read_clock(static_cast<clockid_t>(~static_cast<unsigned>(task) << 3U | kOfOneThread));
}

std::int64_t cpu_time_of_process() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

std::int64_t run_delay_of(std::int32_t task) {
  return number_after("/proc/self/task/" + std::to_string(task) + "/schedstat", " ");
}

std::int32_t usable_millicores() {
  cpu_set_t allowed;
  const std::int64_t cores = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                                 ? CPU_COUNT(&allowed)
                                 : sysconf(_SC_NPROCESSORS_ONLN);
  const std::int64_t quota = number_after("/sys/fs/cgroup/cpu.max", "");
  const std::int64_t period = quota > 0 ? number_after("/sys/fs/cgroup/cpu.max", " ") : 0;
  return static_cast<std::int32_t>(period > 0 ? std::min(1000 * cores, 1000 * quota / period)
                                              : 1000 * cores);
}

std::int64_t anonymous_bytes() { return 1024 * number_after("/proc/self/status", "RssAnon:"); }

std::int64_t private_bytes() {
  return 1024 * number_after("/proc/self/smaps_rollup", "Private_Dirty:");
}

void prefer_short_slices() {
  /// The kernel's `sched_attr`, which old C libraries do not declare.
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = 300'000;
  if (attributes.policy == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace dapdbg::os
