#pragma once

#include <vector>

#include "runtime/native/libraries.hpp"

namespace dapdbg::native {

struct Call {
  Address pc = 0;  ///< Inside the instruction that the frame is at.
  Address sp = 0;
  bool was_interrupted = false;  ///< By a signal, whose handler may be on another stack.
};

/// Any thread's calls, innermost first, as far as they can be followed. It uses libgcc's unwinder,
/// which C++ exceptions use too. That one faults on a damaged stack, so this is for a
/// `ProcessCopy`.
std::vector<Call> unwind(Registers registers, const Libraries& libraries);

}  // namespace dapdbg::native
