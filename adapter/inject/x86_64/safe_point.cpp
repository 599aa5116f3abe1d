#include "adapter/inject/x86_64/safe_point.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <chrono>
#include <sstream>

#include "adapter/inject/procfs.hpp"
#include "adapter/inject/x86_64/interrupted_call.hpp"

namespace dapdbg::inject {
namespace {

using namespace std::chrono_literals;

/// For the signal frame, pthread_create and the allocator.
constexpr std::size_t kStackNeeded = std::size_t{48} * 1024;

/// A process that has run for less may still be in the loader, or between fork and the
/// interpreter's repairs after it, or borrowing its parent's memory until it calls exec.
constexpr auto kInfancy = 50ms;

/// Whether the call waits for something that the C library never awaits with a lock held.
bool is_idle_wait(const SystemCall& call) {
  switch (call.number) {
    case SYS_futex:
      // Semaphores, condition variables and joins. Mutexes, malloc's too, use plain FUTEX_WAIT.
      return (static_cast<int>(call.operation) & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    case SYS_accept:
    case SYS_accept4:
    case SYS_clock_nanosleep:
    case SYS_epoll_pwait:
    case SYS_epoll_wait:
    case SYS_fcntl:
    case SYS_flock:
    case SYS_nanosleep:
    case SYS_pause:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_restart_syscall:  // A timed wait that was stopped before.
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_select:
    case SYS_wait4:
    case SYS_waitid:
      return true;
    default:
      return false;
  }
}

bool is_idle(const Target& target, const Registers& registers) {
  // A wait that bypasses the C library is some runtime's own, on a stack of its own making.
  const Image* caller = target.image_at(registers.rip);
  return is_idle_wait({.number = static_cast<std::int64_t>(registers.orig_rax),
                       .operation = registers.rsi}) &&
         caller != nullptr && (caller == &target.libc() || caller->defines("pthread_create"));
}

/// The C library, the loader, and whatever replaces their allocator or threads.
bool is_system_library(const Image& image) {
  return image.defines("malloc") || image.defines("pthread_create") ||
         image.defines("__tls_get_addr");
}

/// A handler may have interrupted anything. While one runs, its signal is blocked.
bool may_be_in_signal_handler(pid_t thread, const ThreadState& state) {
  SignalSet handled = 0;
  std::istringstream(status_field(thread, "SigCgt")) >> std::hex >> handled;
  return (state.blocked & handled) != 0;
}

bool is_computing(pid_t pid, const Target& target, const ThreadState& state) {
  const Address instruction = state.registers.rip;
  const auto bytecode_loop = target.python().find("_PyEval_EvalFrameDefault");
  if (bytecode_loop && bytecode_loop->contains(instruction)) return true;

  const Image* image = target.image_at(instruction);
  return image != nullptr && !is_system_library(*image) && !may_be_in_signal_handler(pid, state) &&
         cpu_time_of(pid) > kInfancy;
}

bool has_stack_room(const Target& target, Address stack_pointer) {
  const Mapping* stack = target.memory().mapping_at(stack_pointer);
  if (stack == nullptr) return false;
  // The first thread's stack grows on demand. One inside the heap has no end that we could know.
  if (stack->path == "[stack]") return true;
  return stack->path != "[heap]" && stack_pointer - stack->start >= kStackNeeded;
}

}  // namespace

bool is_worth_stopping(pid_t pid, pid_t thread) {
  const auto call = blocking_call_of(thread);
  return call ? is_idle_wait(*call) : thread == pid;
}

bool is_at_safe_point(pid_t pid, pid_t thread, const Target& target, const ThreadState& state) {
  if (!has_stack_room(target, state.registers.rsp)) return false;
  if (was_interrupted(state.registers)) return is_idle(target, state.registers);
  return thread == pid && is_computing(pid, target, state);
}

}  // namespace dapdbg::inject
