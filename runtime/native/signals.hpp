#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>

/// Tools for code that runs in signal handlers, or beside threads that wait in one. Nothing here
/// allocates.
namespace dapdbg::native {

using Handler = void (*)(int, siginfo_t*, void*);

/// The signals by which a program crashes.
inline constexpr int kFatalSignals[] = {// NOLINT(*-c-arrays)
                                        SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/// Asks the kernel, since the C library's record is stale in a copy of the process.
std::int32_t current_task();

void nap(std::chrono::microseconds time);

/// Whether Ctrl-C, SIGTERM or the like is waiting because every thread blocks it.
bool is_asked_to_end();

/// Has `handler` take a real-time signal that the program does not use, for as long as it lives.
/// Every other signal is blocked in the handler.
class BorrowedSignal {
 public:
  explicit BorrowedSignal(Handler handler);
  ~BorrowedSignal();
  BorrowedSignal(const BorrowedSignal&) = delete;
  BorrowedSignal& operator=(const BorrowedSignal&) = delete;

  /// Zero if none was free.
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = 0;
};

/// Sends a signal to one thread, once. If the system has no timer to give, it does nothing.
class SignalTimer {
 public:
  SignalTimer(clockid_t clock, std::int32_t thread, int signal);
  ~SignalTimer();
  SignalTimer(const SignalTimer&) = delete;
  SignalTimer& operator=(const SignalTimer&) = delete;

  /// Takes the place of any earlier time.
  bool set(std::chrono::nanoseconds from_now) const;  // NOLINT(*-nodiscard)

 private:
  int id_ = -1;
};

/// A mutex that a forked child finds unlocked.
class ProcessMutex {
 public:
  bool try_lock();
  void lock();
  void unlock() { owner_ = 0; }
  [[nodiscard]] bool is_locked() const;

 private:
  std::atomic<pid_t> owner_{0};
};

}  // namespace dapdbg::native
