#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <cstdint>
#include <optional>

#include "protocol/link/messages.hpp"

namespace dapdbg::cpython {

/// One thread's step. It is tied to a frame, not to a depth, so it follows generators and
/// coroutines. It belongs to the OS thread, and so outlives a native callback's thread state.
struct Step {
  enum class Kind : std::uint8_t {
    kOver,
    kIn,
    kOut,
    kAdrift,  ///< It has left the user's code, and ends wherever this thread next runs some.
    kEntry,   ///< It ends at the program's first line.
  };

  link::NativeThread thread = link::kNoThread;
  Kind kind = Kind::kOver;
  Ref frame;
  int line = 0;
  std::optional<link::CallSite> target;
  bool ignores_pause = false;  ///< It was asked for while the job was paused.
  Ref returned;                ///< A dict from each callee's name to what it returned, or null.
  /// What its end is reported as, if no step was asked for.
  std::optional<link::Stopped> purpose;
};

}  // namespace dapdbg::cpython
