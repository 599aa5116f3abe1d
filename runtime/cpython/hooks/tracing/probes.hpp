#pragma once

#include "runtime/cpython/state/code_info.hpp"

#include "runtime/cpython/capi/internals.h"

/// Tracing slows every instruction of a function, and costs 3.11 its specialized ones. So a
/// function with a breakpoint that is called often runs untraced, from a copy of its code that has
/// a probe before each such line. A probe turns tracing on if its breakpoint may fire, and the
/// trace function does the rest.
///
/// Only the frame gets the copy. The function keeps its code, which is what gets pickled and
/// compiled. A generator has the copy only while it runs.
namespace dapdbg::cpython::probes {

inline bool is_generator(const PyCodeObject* code) {
  return (code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0;
}

/// Moves a frame that is about to start or resume to the copy. False if it must be traced after
/// all.
bool take_over(PyThreadState* state, DAPDBG_EVAL_FRAME* frame, PyCodeObject* code,
               const CodeInfo& info);

/// Moves a generator that has just yielded back to its own code, if it runs `copy`. One that cannot
/// be moved yet is traced until a yield where it can.
void hand_back(DAPDBG_EVAL_FRAME* frame, PyCodeObject* copy);

}  // namespace dapdbg::cpython::probes
