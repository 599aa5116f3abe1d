#include "runtime/cpython/capi/threads.hpp"

#include "runtime/cpython/capi/internals.h"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython {
namespace {

/// No program nests its tracers this deep, so a `tracing` count above it marks a thread as ours.
constexpr int kOwnThreadMark = 1 << 20;

}  // namespace

void for_each_thread(const std::function<void(PyThreadState*)>& visit, Threads which) {
  // Looking at a frame allocates, and a collection would run finalizers.
  const bool was_collecting = PyGC_Disable() != 0;
  dapdbg_freeze_threads();
  for (PyThreadState* state = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
       state != nullptr; state = PyThreadState_Next(state)) {
    if (which != Threads::kOursToo && state->tracing >= kOwnThreadMark) continue;
    visit(state);
    if (state != PyThreadState_Get() && dapdbg_layouts.frames) dapdbg_disown_frames(state);
  }
  dapdbg_thaw_threads();
  if (was_collecting) PyGC_Enable();
}

void for_each_frame(PyThreadState* state, const std::function<bool(PyFrameObject*)>& visit) {
  Ref frame(PyThreadState_GetFrame(state));
  while (frame && visit(frame.frame())) frame = Ref(PyFrame_GetBack(frame.frame()));
}

link::NativeThread native_id(PyThreadState* state) {
#if PY_VERSION_HEX >= 0x030C0000
  return static_cast<link::NativeThread>(state->native_thread_id);
#else
  // 3.10 keeps no native id, and early 3.11 leaves the parent's in a forked child.
  return os::thread_id(state->thread_id);
#endif
}

void mark_own_thread() {
  PyThreadState* state = PyThreadState_Get();
  if (state->tracing < kOwnThreadMark) state->tracing += kOwnThreadMark;
#if !DAPDBG_HAS_MONITORING
  state->cframe->use_tracing = 0;
#endif
}

}  // namespace dapdbg::cpython
