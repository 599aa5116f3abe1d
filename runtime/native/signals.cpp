#include "runtime/native/signals.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace dapdbg::native {
namespace {

timespec to_timespec(std::chrono::nanoseconds time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {seconds.count(), (time - seconds).count()};
}

}  // namespace

std::int32_t current_task() { return static_cast<std::int32_t>(syscall(SYS_gettid)); }

void nap(std::chrono::microseconds time) {
  const timespec length = to_timespec(time);
  syscall(SYS_nanosleep, &length, nullptr);  // The C library's is a cancellation point.
}

bool is_asked_to_end() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}, [&](int signal) {
    // A signal that is blocked stays pending even if it is ignored, as under nohup.
    struct sigaction action{};
    return sigismember(&pending, signal) == 1 && sigaction(signal, nullptr, &action) == 0 &&
           action.sa_handler != SIG_IGN;
  });
}

BorrowedSignal::BorrowedSignal(Handler handler) {
  struct sigaction ours{};
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  // Programs take theirs from either end of the range.
  for (int signal = (SIGRTMIN + SIGRTMAX) / 2; number_ == 0 && signal < SIGRTMAX; ++signal) {
    struct sigaction found{};
    const bool is_free = sigaction(signal, nullptr, &found) == 0 && found.sa_handler == SIG_DFL;
    if (is_free && sigaction(signal, &ours, nullptr) == 0) number_ = signal;
  }
}

BorrowedSignal::~BorrowedSignal() {
  if (number_ == 0) return;
  // Ignoring it drops what is still pending, which would otherwise end the process.
  for (const auto disposition : {SIG_IGN, SIG_DFL}) {
    struct sigaction action{};
    action.sa_handler = disposition;
    sigaction(number_, &action, nullptr);
  }
}

// These are system calls, since before glibc 2.34 its own need librt, and allocate.
SignalTimer::SignalTimer(clockid_t clock, std::int32_t thread, int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event._sigev_un._tid = thread;
  if (syscall(SYS_timer_create, clock, &event, &id_) != 0) id_ = -1;
}

SignalTimer::~SignalTimer() {
  if (id_ >= 0) syscall(SYS_timer_delete, id_);
}

bool SignalTimer::set(std::chrono::nanoseconds from_now) const {
  const itimerspec once{.it_interval = {}, .it_value = to_timespec(from_now)};
  return id_ >= 0 && syscall(SYS_timer_settime, id_, 0, &once, nullptr) == 0;
}

bool ProcessMutex::try_lock() {
  const pid_t self = getpid();
  return owner_.exchange(self) != self;
}

void ProcessMutex::lock() {
  while (!try_lock()) nap(std::chrono::microseconds(200));
}

bool ProcessMutex::is_locked() const {
  const pid_t owner = owner_;
  return owner != 0 && owner == getpid();
}

}  // namespace dapdbg::native
