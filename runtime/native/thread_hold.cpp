#include "runtime/native/thread_hold.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/os/tasks.hpp"

namespace dapdbg::native {
namespace {

using namespace std::chrono_literals;

/// A CPU clock's timer fires at a tick of the scheduler, and only once the thread has had its turn.
constexpr auto kTimeToStop = 500ms;
constexpr auto kUsualHold = 2s;

ProcessMutex hold_mutex;
std::atomic<ThreadHold*> current_hold{nullptr};
std::atomic<int> threads_in_handler{0};

clockid_t cpu_clock_of(std::int32_t thread) {
  constexpr unsigned kSchedulerTimeOfThread = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | kSchedulerTimeOfThread);
}

/// The file says "running", or else ends with the stack pointer and the program counter.
Registers where_blocked(std::int32_t thread) {
  std::array<char, 256> text{};
  (void)std::snprintf(text.data(), text.size(), "/proc/self/task/%d/syscall", thread);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  text.fill('\0');
  const ssize_t size = read(file, text.data(), text.size() - 1);
  close(file);
  const auto take_last = [&]() -> Address {
    char* space = size > 0 ? std::strrchr(text.data(), ' ') : nullptr;
    if (space == nullptr) return 0;
    *space = '\0';
    return std::strtoull(space + 1, nullptr, 16);
  };
  const Address pc = take_last();
  return {.pc = pc, .sp = take_last()};
}

}  // namespace

ThreadHold::ThreadHold(std::span<const std::int32_t> threads, Manner manner) : manner_(manner) {
  for (const std::int32_t thread : threads) targets_.emplace_back().thread = thread;
  for (const auto end = Clock::now() + kUsualHold; !has_turn_ && Clock::now() < end;) {
    has_turn_ = hold_mutex.try_lock();
    if (!has_turn_) nap(1ms);
  }
  if (!has_turn_) return;
  threads_in_handler = 0;  // A forked child may have its parent's count.
  prolong(kUsualHold);
  current_hold = this;
  if (manner == Manner::kFinal) {
    const int signal = signal_.emplace(on_signal).number();
    for (const std::int32_t thread : threads) syscall(SYS_tgkill, getpid(), thread, signal);
  }
  for (const auto end = Clock::now() + kTimeToStop; !locate_all() && Clock::now() < end;) nap(1ms);
}

ThreadHold::~ThreadHold() {
  if (!has_turn_) return;
  for (Target& target : targets_) target.timer.reset();
  signal_.reset();
  current_hold = nullptr;
  while (threads_in_handler > 0) nap(100us);
  hold_mutex.unlock();
}

bool ThreadHold::locate_all() {
  bool has_all = true;
  for (Target& target : targets_) {
    if (target.is_held) continue;
    target.blocked_at = where_blocked(target.thread);
    const bool is_enough = manner_ == Manner::kGentle && target.blocked_at.sp != 0;
    if (is_enough || !os::task_exists(target.thread)) continue;
    has_all = false;
    if (manner_ == Manner::kFinal || target.timer) continue;
    if (!signal_) signal_.emplace(on_signal);
    // Long enough that the time has not passed when it is set, or the signal would come at once.
    target.timer.emplace(cpu_clock_of(target.thread), target.thread, signal_->number()).set(200us);
  }
  return has_all;
}

void ThreadHold::on_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const int saved_errno = errno;
  ++threads_in_handler;
  if (ThreadHold* hold = current_hold) hold->wait_in_handler(context);
  --threads_in_handler;
  errno = saved_errno;
}

void ThreadHold::wait_in_handler(const void* context) {
  const auto target = std::ranges::find(targets_, current_task(), &Target::thread);
  if (target == targets_.end()) return;
  target->held_at = registers_of(context);
  target->is_held = true;
  const auto interval = manner_ == Manner::kFinal ? 100ms : 1ms;
  while (current_hold == this && Clock::now() < end_.load()) nap(interval);
  target->is_held = false;
}

const ThreadHold::Target* ThreadHold::find(std::int32_t thread) const {
  const auto found = std::ranges::find(targets_, thread, &Target::thread);
  return found != targets_.end() ? &*found : nullptr;
}

Registers ThreadHold::registers(std::int32_t thread) const {
  const Target* target = find(thread);
  if (target == nullptr) return {};
  return target->is_held ? target->held_at : target->blocked_at;
}

bool ThreadHold::is_still(std::int32_t thread) const {
  const Target* target = find(thread);
  if (target == nullptr) return false;
  // One that woke and was then caught has moved since it was seen.
  if (target->is_held) return manner_ == Manner::kFinal || target->blocked_at.sp == 0;
  const Registers now = where_blocked(thread);
  return now.sp != 0 && now.sp == target->blocked_at.sp && now.pc == target->blocked_at.pc;
}

}  // namespace dapdbg::native
