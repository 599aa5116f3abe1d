#include "adapter/inject/x86_64/tracee.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <thread>
#include <utility>

#include "adapter/inject/error.hpp"
#include "adapter/inject/refusal.hpp"

namespace dapdbg::inject {
namespace {

using namespace std::chrono_literals;

/// Room for every register file to date; the largest, with AMX, takes 11 KB.
constexpr std::size_t kLargestXsave = std::size_t{32} * 1024;

/// With PTRACE_O_TRACESYSGOOD. It is no valid signal, so a stop that we never collect cannot turn
/// into a fatal SIGTRAP when we go.
constexpr int kSystemCallStop = SIGTRAP | 0x80;

template <typename Data>
void request(__ptrace_request what, pid_t thread, std::uintptr_t argument, Data data) {
  static_assert(sizeof(Data) == sizeof(void*), "ptrace reads a whole word");
  if (ptrace(what, thread, argument, data) == 0) return;
  if (errno == ESRCH) throw NoInterpreter("it has ended");
  throw_access_error(thread, errno);
}

}  // namespace

Tracee::Tracee(pid_t thread, Deadline deadline) : thread_(thread), deadline_(std::move(deadline)) {
  request(PTRACE_SEIZE, thread_, 0, std::uintptr_t{PTRACE_O_TRACESYSGOOD});
}

Tracee::~Tracee() { ptrace(PTRACE_DETACH, thread_, nullptr, nullptr); }

void Tracee::stop() {
  request(PTRACE_INTERRUPT, thread_, 0, nullptr);
  run_until(Stop::kInterrupt);
}

void Tracee::run_to_system_call() { run_until(Stop::kSystemCall); }

void Tracee::run_until(Stop wanted) {
  const auto resume = wanted == Stop::kSystemCall ? PTRACE_SYSCALL : PTRACE_CONT;
  std::uintptr_t signal_to_deliver = 0;
  for (;;) {
    if (std::exchange(stopped_, false)) request(resume, thread_, 0, signal_to_deliver);
    const int status = wait();
    stopped_ = true;

    const bool interrupt = status >> 16 == PTRACE_EVENT_STOP;
    const bool system_call = WSTOPSIG(status) == kSystemCallStop;
    if (wanted == Stop::kInterrupt ? interrupt : system_call) return;
    // A group stop (Ctrl-Z) is run through: the kernel applies it again when we detach.
    signal_to_deliver = interrupt || system_call ? 0 : WSTOPSIG(status);
    // Any stop uses up a pending interrupt.
    if (wanted == Stop::kInterrupt) request(PTRACE_INTERRUPT, thread_, 0, nullptr);
  }
}

int Tracee::wait() const {
  // waitpid has no timeout, and a thread in an uninterruptible sleep may never stop.
  for (auto pause = 10us;; pause = std::min<std::chrono::microseconds>(pause * 2, 5ms)) {
    int status = 0;
    const pid_t changed = waitpid(thread_, &status, __WALL | WNOHANG);
    if (changed == thread_ && WIFSTOPPED(status)) return status;
    if (changed != 0) throw NoInterpreter("it has ended");
    if (deadline_.passed()) throw Error("timed out waiting for one of its threads to respond");
    std::this_thread::sleep_for(pause);
  }
}

Registers Tracee::registers() const {
  Registers registers{};
  request(PTRACE_GETREGS, thread_, 0, &registers);
  return registers;
}

void Tracee::set_registers(Registers registers) const {
  request(PTRACE_SETREGS, thread_, 0, &registers);
}

void Tracee::set_blocked(SignalSet signals) const {
  request(PTRACE_SETSIGMASK, thread_, sizeof(signals), &signals);
}

ThreadState Tracee::state() const {
  ThreadState state{.registers = registers(), .xsave = std::vector<std::byte>(kLargestXsave)};
  iovec area{.iov_base = state.xsave.data(), .iov_len = state.xsave.size()};
  request(PTRACE_GETREGSET, thread_, NT_X86_XSTATE, &area);
  state.xsave.resize(area.iov_len);
  request(PTRACE_GETSIGMASK, thread_, sizeof(state.blocked), &state.blocked);
  return state;
}

void Tracee::set_state(ThreadState state) const {
  iovec area{.iov_base = state.xsave.data(), .iov_len = state.xsave.size()};
  request(PTRACE_SETREGSET, thread_, NT_X86_XSTATE, &area);
  set_blocked(state.blocked);
  set_registers(state.registers);  // Last: until now the thread can still restore itself.
}

}  // namespace dapdbg::inject
