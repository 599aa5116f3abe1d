#pragma once

#include <cstddef>
#include <vector>

#include "adapter/inject/procfs.hpp"
#include "adapter/inject/x86_64/tracee.hpp"

namespace dapdbg::inject {

/// What the kernel pushes for a signal handler: a return address, then all of the thread's state,
/// in the form from which rt_sigreturn restores it.
struct SignalFrame {
  Address address = 0;  ///< The stack pointer on entry to the "handler".
  std::vector<std::byte> bytes;
};

/// A frame for `state`, placed on its stack below the red zone, that returns to `restorer`.
SignalFrame make_signal_frame(const ThreadState& state, Address restorer);

}  // namespace dapdbg::inject
