#pragma once

#include <array>
#include <cstdint>

#include "adapter/inject/target.hpp"
#include "adapter/inject/x86_64/tracee.hpp"

namespace dapdbg::inject {

/// Runs our calls on a stopped thread of the job, as if they were a signal handler.
///
/// The thread's state is saved in a signal frame on its own stack, and each call returns into
/// rt_sigreturn. We catch the thread at the door of that system call. If we are not there, because
/// we timed out or were killed, it goes through and the thread restores itself. So there is no
/// breakpoint to die of, and no moment at which the job depends on us.
class BorrowedThread {
 public:
  /// Blocks the thread's signals; they stay pending. Every method throws Error.
  BorrowedThread(Tracee& tracee, const Target& target);

  /// Returns the result, or minus the error number.
  std::int64_t system_call(int number, const std::array<std::uint64_t, 6>& arguments);

  /// Calls a function that leaves its result in rdi, since the way to rt_sigreturn overwrites rax.
  std::uint64_t call(Address function);

  /// Puts the thread back as it was found. This is more exact than rt_sigreturn: a wait keeps the
  /// time that it had left, and a signal that came meanwhile interrupts it as it would have.
  void give_back();

 private:
  /// Makes another system call in place of the rt_sigreturn that the thread is about to enter, and
  /// stops after it. The thread then heads for rt_sigreturn again.
  std::int64_t swap_system_call(int number, const std::array<std::uint64_t, 6>& arguments);

  void run_to_sigreturn();

  Tracee* tracee_;
  ThreadState found_;
  Address restorer_;
  Address frame_ = 0;
};

}  // namespace dapdbg::inject
