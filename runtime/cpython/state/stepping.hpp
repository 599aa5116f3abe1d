#pragma once

#include "runtime/cpython/state/code_info.hpp"

#include "protocol/link/messages.hpp"

namespace dapdbg::cpython {

enum class Exit : std::uint8_t { kReturn, kYield, kUnwind };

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

  /// Whether this step needs the events of `code`.
  [[nodiscard]] bool watches(PyCodeObject* code, const CodeInfo& info) const;
  /// Whether this line event is only another turn of the one-line loop that is being stepped over.
  [[nodiscard]] bool is_repeating(PyFrameObject* at, int at_line, int offset) const;
  [[nodiscard]] bool ends_at(PyFrameObject* at, const CodeInfo& info) const;

  void note_return(PyCodeObject* code, PyObject* value);

  enum class Next : std::uint8_t { kGoOn, kStopInCaller, kGiveUp };
  /// Moves the step to the caller, if that is where it goes when its frame is left this way.
  Next leave_frame(Exit exit);
};

namespace stepping {

/// The calling thread's step, or null.
std::shared_ptr<Step> current();
/// Takes the calling thread's step out of the hook state. The caller rearms.
std::shared_ptr<Step> take();
/// The step that `resume` asks of a thread that is stopped in `frame`, or null for none.
std::shared_ptr<Step> make(const link::Resume& resume, PyFrameObject* frame);
/// Has `stop.thread` report `stop` at its next line of the user's code, unless it is stepping.
bool stop_soon(link::Stopped stop);

}  // namespace stepping
}  // namespace dapdbg::cpython
