#include "adapter/inject/start_thread.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>
#include <future>
#include <span>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "adapter/inject/error.hpp"
#include "adapter/inject/procfs.hpp"
#include "adapter/inject/target.hpp"
#include "adapter/inject/x86_64/borrowed_thread.hpp"
#include "adapter/inject/x86_64/interrupted_call.hpp"
#include "adapter/inject/x86_64/payload.hpp"
#include "adapter/inject/x86_64/safe_point.hpp"
#include "adapter/inject/x86_64/tracee.hpp"

namespace dapdbg::inject {
namespace {

using namespace std::chrono_literals;

constexpr auto kPauseBetweenTries = 5ms;

/// epoll_wait fails with EINTR after any stop. One without a timeout can start again unnoticed.
/// One with a timeout cannot, and its caller is told, as after Ctrl-Z and `fg`.
void restart_endless_epoll(const Tracee& tracee) {
  Registers registers = tracee.registers();
  const bool in_epoll =
      registers.orig_rax == SYS_epoll_wait || registers.orig_rax == SYS_epoll_pwait;
  if (in_epoll && registers.rax == as_result(EINTR) && static_cast<int>(registers.r10) < 0) {
    registers.rax = as_result(kRestartUnlessHandled);
    tracee.set_registers(registers);
  }
}

/// Returns 0, an error number or kNotInitialized. After success the payload's page stays mapped:
/// no thread can unmap the code that it is running.
int run_payload(BorrowedThread& thread, const Target& target, std::span<const std::byte> payload) {
  const std::int64_t mapped = thread.system_call(
      SYS_mmap, {0, payload.size(), PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, ~0ULL, 0});
  if (mapped < 0) return static_cast<int>(-mapped);
  const auto code = static_cast<Address>(mapped);
  target.memory().write(code, payload);
  const auto result = static_cast<int>(thread.call(code));
  if (result != 0) thread.system_call(SYS_munmap, {code, payload.size()});
  return result;
}

/// False if this is not the moment.
bool try_thread(pid_t pid, pid_t thread, std::string_view source, const Deadline& deadline) {
  Tracee tracee(thread, deadline);
  tracee.stop();
  restart_endless_epoll(tracee);

  // Addresses are looked up only now, since until the stop the process could have called exec.
  const Target target(thread);
  if (!is_at_safe_point(pid, thread, target, tracee.state())) return false;
  const std::vector<std::byte> payload = make_payload(target, source);

  BorrowedThread borrowed(tracee, target);
  const int result = run_payload(borrowed, target, payload);
  borrowed.give_back();
  if (result > 0) {
    throw Error("it cannot start a thread: " + std::generic_category().message(result));
  }
  return result != kNotInitialized;
}

bool try_each_thread(pid_t pid, std::string_view source, const Deadline& deadline) {
  for (const pid_t thread : threads_of(pid)) {
    try {
      if (is_worth_stopping(pid, thread) && try_thread(pid, thread, source, deadline)) return true;
    } catch (const NoInterpreter&) {
      if (thread == pid) throw;  // Any other thread is free to end.
    }
  }
  return false;
}

void keep_trying(pid_t pid, std::string_view source, const Deadline& deadline) {
  while (!try_each_thread(pid, source, deadline)) {
    if (!is_alive(pid)) throw NoInterpreter("it has ended");
    std::this_thread::sleep_for(kPauseBetweenTries);
    if (deadline.passed()) {
      throw Error(
          "timed out: none of its threads reached a point where code can be injected safely");
    }
  }
}

}  // namespace

void start_python_thread(pid_t pid, std::string_view source, const Deadline& deadline) {
  if (status_field(pid, "x86_Thread_features").find("shstk") != std::string::npos) {
    throw Error("it runs with a shadow stack. Start the job with dapdbg --listen instead");
  }
  // On a thread of its own, whose end releases a tracee that never stopped.
  std::async(std::launch::async, keep_trying, pid, source, deadline).get();
}

}  // namespace dapdbg::inject
