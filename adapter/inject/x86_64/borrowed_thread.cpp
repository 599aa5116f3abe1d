#include "adapter/inject/x86_64/borrowed_thread.hpp"

#include <sys/syscall.h>

#include <span>
#include <string>
#include <string_view>

#include "adapter/inject/error.hpp"
#include "adapter/inject/x86_64/interrupted_call.hpp"
#include "adapter/inject/x86_64/signal_frame.hpp"

namespace dapdbg::inject {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t kDirectionFlag = 0x400;

/// Where libc's signal handlers return to. It is not exported, but its bytes never change, since
/// unwinders look for them too: mov $SYS_rt_sigreturn, %rax; syscall.
Address find_restorer(const Target& target) {
  constexpr auto kRestorer = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv;
  const Image& libc = target.libc();
  for (const Mapping& mapping : target.memory().mappings()) {
    if (!mapping.executable || !libc.contains(mapping.start)) continue;
    std::string code(mapping.end - mapping.start, '\0');
    if (!target.memory().read(mapping.start, std::as_writable_bytes(std::span(code)))) continue;
    if (const auto at = code.find(kRestorer); at != std::string::npos) return mapping.start + at;
  }
  throw Error(libc.path() + " has no code to return from a signal handler");
}

}  // namespace

BorrowedThread::BorrowedThread(Tracee& tracee, const Target& target)
    : tracee_(&tracee), found_(tracee.state()), restorer_(find_restorer(target)) {
  const SignalFrame frame = make_signal_frame(found_, restorer_);
  target.memory().write(frame.address, frame.bytes);
  frame_ = frame.address;

  Registers registers = found_.registers;
  registers.rip = restorer_;
  registers.rsp = frame_ + sizeof(Address);
  registers.orig_rax = kNoSystemCall;
  registers.eflags &= ~kDirectionFlag;
  tracee.set_registers(registers);
  tracee.set_blocked(~SignalSet{0});
  run_to_sigreturn();
}

std::int64_t BorrowedThread::system_call(int number,
                                         const std::array<std::uint64_t, 6>& arguments) {
  const std::int64_t result = swap_system_call(number, arguments);
  run_to_sigreturn();
  return result;
}

std::uint64_t BorrowedThread::call(Address function) {
  swap_system_call(SYS_getpid, {});
  Registers registers = tracee_->registers();
  registers.rip = function;
  registers.rsp = frame_;
  tracee_->set_registers(registers);
  run_to_sigreturn();
  return tracee_->registers().rdi;
}

void BorrowedThread::give_back() {
  swap_system_call(SYS_getpid, {});
  tracee_->stop();
  tracee_->set_state(found_);
}

std::int64_t BorrowedThread::swap_system_call(int number,
                                              const std::array<std::uint64_t, 6>& arguments) {
  Registers registers = tracee_->registers();
  registers.orig_rax = static_cast<std::uint64_t>(number);
  registers.rdi = arguments[0];
  registers.rsi = arguments[1];
  registers.rdx = arguments[2];
  registers.r10 = arguments[3];
  registers.r8 = arguments[4];
  registers.r9 = arguments[5];
  registers.rip = restorer_;
  tracee_->set_registers(registers);
  tracee_->run_to_system_call();
  return static_cast<std::int64_t>(tracee_->registers().rax);
}

void BorrowedThread::run_to_sigreturn() {
  for (;;) {
    tracee_->run_to_system_call();
    const Registers registers = tracee_->registers();
    if (registers.orig_rax == SYS_rt_sigreturn && registers.rsp == frame_ + sizeof(Address)) return;
  }
}

}  // namespace dapdbg::inject
