#pragma once

#include "runtime/cpython/state/plan.hpp"
#include "runtime/cpython/state/stepping.hpp"

/// Decides whether an event stops its thread, and parks it if so. Both backends end up here. Every
/// function runs on the program's thread, in the frame of the event, and is `Exclusive`. Those that
/// return false have set an exception that the program should see, such as Ctrl-C at a stop.
namespace dapdbg::cpython::events {

enum class Verdict : std::uint8_t {
  kNeverAgain,  ///< This line is of no interest until the next `rearm`.
  kGoOn,
  kRaise,
};

/// For a line event, whose offset is the frame's own.
inline constexpr int kHere = -1;

Verdict consider_line(PyCodeObject* code, int line, int offset);

inline Verdict on_line(PyCodeObject* code, int line, int offset = kHere) {
  const CodeInfo& info = info_of(code);
  if (!info.stepped) {
    const Site* site = info.plan ? info.plan->at(line) : nullptr;
    if (site == nullptr) return Verdict::kNeverAgain;
    if (site->is_plainly_idle()) return Verdict::kGoOn;
  }
  return consider_line(code, line, offset);
}

/// A function with a function breakpoint was called.
void on_entry(PyCodeObject* code);
/// The running frame is being left. Only steps care.
bool on_exit(PyCodeObject* code, Exit exit, PyObject* value);
/// An exception was raised in the running frame, or has reached it.
bool on_raise(PyCodeObject* code, PyObject* exception);
/// An exception has left a frame of `code` for `caller`, which is null at the end of the stack.
bool on_escape(PyCodeObject* code, PyObject* exception, PyFrameObject* caller);

}  // namespace dapdbg::cpython::events
