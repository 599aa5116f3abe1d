// What the registers of a stopped thread say about the system call that the stop interrupted.
#pragma once

#include <cerrno>
#include <cstdint>

#include "adapter/inject/x86_64/tracee.hpp"

namespace dapdbg::inject {

/// In `orig_rax`: the thread is in no system call, so the kernel has nothing to restart.
constexpr auto kNoSystemCall = static_cast<std::uint64_t>(-1);

// Error numbers from the kernel's include/linux/errno.h, which only a tracer ever sees.
constexpr int kRestartUnlessHandled = 514;  // ERESTARTNOHAND
constexpr int kRestartFromBlock = 516;      // ERESTART_RESTARTBLOCK
constexpr int kFirstRestartError = 512;     // ERESTARTSYS

constexpr std::uint64_t as_result(int error) { return -static_cast<std::uint64_t>(error); }

/// Whether the kernel will take the call up again when the thread resumes.
constexpr bool will_restart(const Registers& registers) {
  return registers.orig_rax != kNoSystemCall && registers.rax >= as_result(kRestartFromBlock) &&
         registers.rax <= as_result(kFirstRestartError);
}

constexpr bool was_interrupted(const Registers& registers) {
  return will_restart(registers) ||
         (registers.orig_rax != kNoSystemCall && registers.rax == as_result(EINTR));
}

}  // namespace dapdbg::inject
