#include "runtime/native/fatal_signals.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>
#include <utility>

#include "runtime/native/emergency_heap.hpp"
#include "runtime/native/libraries.hpp"
#include "runtime/native/signals.hpp"

namespace dapdbg::native::fatal_signals {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstAllowance = 5s;
constexpr std::size_t kReportStackBytes = std::size_t{1} << 20;
constexpr std::size_t kSignalStackBytes = std::size_t{64} << 10;

/// The libraries whose handlers only print, and end the process.
constexpr std::array<std::string_view, 7> kFinalHandlers{
    "libtorch", "libc10", "_raylet", "libucs", "libopen-pal", "libasan", "libtsan"};

const struct sigaction kByDefault{};

struct Disposition {
  struct sigaction replaced{};
  struct sigaction underneath{};  ///< What ours had replaced before `replaced` took its place.
  bool is_taken = false;          ///< Ours is installed, or one that may pass on to it.
  Address tolerated = 0;          ///< The last handler that was found and left alone.
  std::atomic<int> times_passed_on{0};
};

std::array<Disposition, NSIG> dispositions;
ProcessMutex installation_mutex;
std::atomic<Reporter> current_reporter{nullptr};

/// Locked for good by the first thread that crashes.
ProcessMutex crash_mutex;

struct Report {
  std::atomic<std::int32_t> thread{0};  ///< While it is under way.
  std::atomic<std::int32_t> finished_by{0};
  const Crash* crash = nullptr;
  const SignalTimer* watchdog = nullptr;
  ucontext_t handler{};
  ucontext_t reporter{};
} report;

void* map_stack(std::size_t size) {
  void* stack = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return nullptr;
  mprotect(stack, 1, PROT_NONE);
  return stack;
}

void disable_signal_stack() {
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  sigaltstack(&none, nullptr);
}

void abandon_report(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  if (report.thread == current_task()) setcontext(&report.handler);
}

void run_reporter() {
  // Another signal would now start again at the top of the signal stack, over our handler's frame.
  disable_signal_stack();
  if (const Reporter reporter = current_reporter) reporter(*report.crash);
}

/// The signal stack may be faulthandler's, which is small.
void report_on_fresh_stack(const Crash& crash) {
  void* stack = map_stack(kReportStackBytes);
  if (stack == nullptr) return;
  use_emergency_heap();
  const BorrowedSignal alarm(abandon_report);
  const SignalTimer watchdog(CLOCK_MONOTONIC, current_task(), alarm.number());
  if (!watchdog.set(kFirstAllowance)) return;  // Nothing could end a deadlock.
  report.crash = &crash;
  report.watchdog = &watchdog;

  getcontext(&report.reporter);
  report.reporter.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = kReportStackBytes};
  report.reporter.uc_link = &report.handler;
  sigfillset(&report.reporter.uc_sigmask);
  sigdelset(&report.reporter.uc_sigmask, alarm.number());
  for (const int signal : kFatalSignals) sigdelset(&report.reporter.uc_sigmask, signal);
  makecontext(&report.reporter, run_reporter, 0);

  stack_t signal_stack{};
  sigaltstack(nullptr, &signal_stack);
  signal_stack.ss_flags &= ~SS_ONSTACK;
  // It returns again when the report is over. ASan warns of any call of `swapcontext`.
  getcontext(&report.handler);
  if (report.thread.exchange(current_task()) == 0) setcontext(&report.reporter);
  report.thread = 0;
  sigaltstack(&signal_stack, nullptr);
}

/// The first crash decides how the process ends.
void wait_for_first_crash() {
  while (report.finished_by == 0) nap(10ms);
  if (report.finished_by != current_task()) nap(2s);
}

/// The signal is blocked in its handler, so it comes again when that returns.
void pass_on(int signal, siginfo_t* info) {
  Disposition& disposition = dispositions[signal];
  // What we replaced may pass it back, having once replaced us.
  const std::array<const struct sigaction*, 3> chain{&disposition.replaced, &disposition.underneath,
                                                     &kByDefault};
  sigaction(signal, chain[std::min(disposition.times_passed_on++, 2)], nullptr);
  if (info == nullptr ||
      syscall(SYS_rt_tgsigqueueinfo, getpid(), current_task(), signal, info) != 0) {
    syscall(SYS_tgkill, getpid(), current_task(), signal);
  }
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  // One that was sent to the process is no fault of the reporter's.
  if (info != nullptr && info->si_code == SI_USER && report.thread == current_task()) return;
  abandon_report(signal, info, context);
  if (!crash_mutex.try_lock()) {
    wait_for_first_crash();
  } else {
    report.finished_by = report.thread = 0;  // A forked child may have its parent's.
    if (current_reporter != nullptr && info != nullptr && context != nullptr) {
      report_on_fresh_stack({*info, registers_of(context)});
    }
    report.finished_by = current_task();
  }
  pass_on(signal, info);
  errno = saved_errno;
}

Address handler_of(const struct sigaction& action) {
  return reinterpret_cast<Address>(action.sa_sigaction);
}

struct sigaction installed(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action;
}

bool is_ours(const struct sigaction& action) { return action.sa_sigaction == on_fatal_signal; }

void take_over(int signal, const struct sigaction& found) {
  Disposition& disposition = dispositions[signal];
  const bool is_on_top =
      disposition.is_taken && handler_of(disposition.replaced) != handler_of(found);
  disposition.underneath = is_on_top ? disposition.replaced : kByDefault;
  disposition.replaced = found;
  disposition.is_taken = true;
  disposition.tolerated = 0;
  disposition.times_passed_on = 0;
  struct sigaction ours{};
  ours.sa_sigaction = on_fatal_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&ours.sa_mask);  // Or a SIGTERM could end the process before its crash does.
  struct sigaction replaced{};
  sigaction(signal, &ours, &replaced);
  // Another thread has installed one in between.
  if (handler_of(replaced) != handler_of(found)) sigaction(signal, &replaced, nullptr);
}

/// Returns the file of a handler that is newly left alone, and that may keep a crash from us.
std::string consider(int signal, Address interpreter) {
  Disposition& disposition = dispositions[signal];
  const struct sigaction found = installed(signal);
  if (is_ours(found) || found.sa_handler == SIG_IGN) return "";
  if (found.sa_handler == SIG_DFL) return take_over(signal, found), "";
  if (std::exchange(disposition.tolerated, handler_of(found)) == handler_of(found)) return "";

  std::string file = file_mapped_at(handler_of(found));
  // The interpreter's other handler is the one behind `signal.signal`.
  if ((found.sa_flags & SA_NODEFER) != 0 && file == file_mapped_at(interpreter)) {
    // faulthandler passes on to what it replaced. That is us, unless it was there before us, and
    // has been disabled and enabled since.
    if (!disposition.is_taken || handler_of(disposition.replaced) == handler_of(found)) {
      take_over(signal, found);
    }
    return "";
  }
  const auto is_from = [&](std::string_view name) { return file.starts_with(name); };
  if (std::ranges::none_of(kFinalHandlers, is_from)) return file;
  take_over(signal, found);
  return "";
}

class SignalStack {
 public:
  SignalStack() {
    if (own_signal_stack() != nullptr) return;
    start_ = map_stack(kSignalStackBytes);
    const stack_t ours{.ss_sp = start_, .ss_flags = 0, .ss_size = kSignalStackBytes};
    if (start_ != nullptr) sigaltstack(&ours, nullptr);
  }
  ~SignalStack() {
    // A handler may be what is calling `exit`. One that took its place may yet put it back.
    if (start_ == nullptr || own_signal_stack() != start_) return;
    disable_signal_stack();
    if (own_signal_stack() == nullptr) munmap(start_, kSignalStackBytes);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;

 private:
  static void* own_signal_stack() {
    stack_t found{};
    sigaltstack(nullptr, &found);
    return (found.ss_flags & SS_DISABLE) == 0 ? found.ss_sp : nullptr;
  }

  void* start_ = nullptr;
};

}  // namespace

std::string watch(Reporter reporter, Address interpreter) {
  const std::scoped_lock lock(installation_mutex);
  if (has_crashed()) return "";
  current_reporter = reporter;
  std::string rival;
  for (const int signal : kFatalSignals) {
    std::string file = consider(signal, interpreter);
    if (signal == SIGSEGV) rival = std::move(file);
  }
  return rival;
}

void watch_again() {
  const std::scoped_lock lock(installation_mutex);
  if (current_reporter == nullptr) return;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE}) {
    if (const struct sigaction found = installed(signal); !is_ours(found)) take_over(signal, found);
  }
}

void unwatch() {
  const std::scoped_lock lock(installation_mutex);
  if (has_crashed()) return;
  current_reporter = nullptr;
  for (const int signal : kFatalSignals) {
    // Under another's handler ours has to stay, and only passes the signal on.
    if (!dispositions[signal].is_taken || !is_ours(installed(signal))) continue;
    sigaction(signal, &dispositions[signal].replaced, nullptr);
    dispositions[signal].is_taken = false;
  }
}

void add_signal_stack() { [[maybe_unused]] thread_local const SignalStack stack; }

bool has_crashed() { return crash_mutex.is_locked(); }

void allow(std::chrono::seconds time) { report.watchdog->set(time); }

}  // namespace dapdbg::native::fatal_signals
