#define Py_BUILD_CORE_MODULE 1
#include "runtime/cpython/capi/internals.h"

#include <frameobject.h>
#include <internal/pycore_pystate.h>
#include <internal/pycore_runtime.h>
#include <opcode.h>
#include <stddef.h>
#if PY_VERSION_HEX >= 0x030F0000
#include <internal/pycore_lazyimportobject.h>
#endif
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#include <internal/pycore_stackref.h>
#elif PY_VERSION_HEX >= 0x030B0000
#include <internal/pycore_code.h>
#include <internal/pycore_frame.h>
#endif

Layouts dapdbg_layouts = {.gil = true, .frames = true};

#if defined(Py_GIL_DISABLED)
void dapdbg_freeze_threads(void) { _PyEval_StopTheWorld(PyInterpreterState_Get()); }
void dapdbg_thaw_threads(void) { _PyEval_StartTheWorld(PyInterpreterState_Get()); }
#elif PY_VERSION_HEX >= 0x030C0000
/* A thread state is whole before it is linked in, and is unlinked under the GIL. */
void dapdbg_freeze_threads(void) {}
void dapdbg_thaw_threads(void) {}
#else
/* A native thread links its state in, without the GIL, before it fills the state. */
void dapdbg_freeze_threads(void) {
  PyThread_acquire_lock(_PyRuntime.interpreters.mutex, WAIT_LOCK);
}
void dapdbg_thaw_threads(void) { PyThread_release_lock(_PyRuntime.interpreters.mutex); }
#endif

void dapdbg_disown_frames(PyThreadState* state) {
#if defined(Py_GIL_DISABLED)
  for (_PyInterpreterFrame* frame = state->current_frame; frame != NULL; frame = frame->previous) {
    /* Where C calls Python, the rest of the entry is not filled in. */
    PyObject* object = _PyFrame_IsIncomplete(frame) ? NULL : (PyObject*)frame->frame_obj;
    if (object == NULL || !_Py_IsOwnedByCurrentThread(object) ||
        (object->ob_ref_shared & _Py_REF_SHARED_FLAG_MASK) == _Py_REF_QUEUED) {
      continue;
    }
    object->ob_ref_shared = _Py_REF_SHARED(Py_REFCNT(object), _Py_REF_MERGED);
    object->ob_ref_local = 0;
    object->ob_tid = _Py_UNOWNED_TID;
  }
#else
  (void)state;
#endif
}

const void* dapdbg_running_frame(PyThreadState* state) {
#if PY_VERSION_HEX >= 0x030D0000
  return state->current_frame;
#elif PY_VERSION_HEX >= 0x030B0000
  return state->cframe->current_frame;
#else
  return state->frame;
#endif
}

PyCodeObject* dapdbg_leave_frame(const void** frame) {
#if PY_VERSION_HEX >= 0x030B0000
  _PyInterpreterFrame* left = (_PyInterpreterFrame*)*frame;
  *frame = left->previous;
#else
  const PyFrameObject* left = *frame;
  *frame = left->f_back;
#endif
#if PY_VERSION_HEX >= 0x030C0000
  if (_PyFrame_IsIncomplete(left)) return NULL;
#endif
#if PY_VERSION_HEX >= 0x030D0000
  return _PyFrame_GetCode(left);
#else
  return left->f_code;
#endif
}

PyObject* dapdbg_running_slot(PyThreadState* state, int slot) {
#if PY_VERSION_HEX >= 0x030E0000
  const _PyStackRef value = state->current_frame->localsplus[slot];
  return PyStackRef_IsNull(value) ? NULL : PyStackRef_AsPyObjectBorrow(value);
#elif PY_VERSION_HEX >= 0x030D0000
  return state->current_frame->localsplus[slot];
#elif PY_VERSION_HEX >= 0x030B0000
  return state->cframe->current_frame->localsplus[slot];
#else
  return state->frame->f_localsplus[slot];
#endif
}

#if PY_VERSION_HEX < 0x030B0000
PyObject** dapdbg_slots(PyFrameObject* frame, int* count) {
  *count = (int)(frame->f_valuestack - frame->f_localsplus);
  return frame->f_localsplus;
}
#elif PY_VERSION_HEX < 0x030D0000
PyObject** dapdbg_slots(PyFrameObject* frame, int* count) {
  /* A frame that has been cleared keeps stale pointers above a stack top of zero. */
  *count = frame->f_frame->stacktop == 0 ? 0 : frame->f_frame->f_code->co_nlocalsplus;
  return frame->f_frame->localsplus;
}
#endif

#if PY_VERSION_HEX < 0x030B0000
PyCodeObject* dapdbg_running_code(PyThreadState* state) {
  return state->frame != NULL ? state->frame->f_code : NULL;
}

int dapdbg_swap_code(PyThreadState* state, PyFrameObject* frame, PyCodeObject* copy) {
  (void)state;
  /* A frame has a slot more than its size says: the one that its struct declares. */
  PyObject** end = frame->f_localsplus + Py_SIZE(frame) + 1;
  if (frame->f_lasti != -1 || frame->f_valuestack + copy->co_stacksize > end) return 0;
  Py_SETREF(frame->f_code, (PyCodeObject*)Py_NewRef(copy)); /* The function still has the old. */
  return 1;
}

PyCodeObject* dapdbg_movable_generator(PyFrameObject* frame) {
  if (frame->f_gen == NULL || !_PyFrame_IsRunnable(frame) || Py_REFCNT(frame) > 1) return NULL;
  for (int each = 0; each < frame->f_iblock; ++each) {
    if (frame->f_blockstack[each].b_type == EXCEPT_HANDLER) return NULL;
  }
  return (PyCodeObject*)((PyGenObject*)frame->f_gen)->gi_code;
}

void dapdbg_move_generator(PyFrameObject* frame, PyCodeObject* code,
                           int (*moved)(const void* layout, int offset), const void* layout) {
  frame->f_lasti = moved(layout, 2 * frame->f_lasti) / 2;
  for (int each = 0; each < frame->f_iblock; ++each) {
    int* handler = &frame->f_blockstack[each].b_handler;
    *handler = moved(layout, 2 * *handler) / 2;
  }
  Py_SETREF(frame->f_code, (PyCodeObject*)Py_NewRef(code));
}
#elif PY_VERSION_HEX < 0x030C0000
const size_t dapdbg_frame_code_offset = offsetof(_PyInterpreterFrame, f_code);
const size_t dapdbg_frame_function_offset = offsetof(_PyInterpreterFrame, f_func);

PyCodeObject* dapdbg_running_code(PyThreadState* state) {
  const _PyInterpreterFrame* frame = state->cframe->current_frame;
  return frame != NULL ? frame->f_code : NULL;
}

int dapdbg_swap_code(PyThreadState* state, _PyInterpreterFrame* frame, PyCodeObject* copy) {
  /* The frame can grow only at the top of the thread's data stack. torch.compile's are not there.
   */
  PyObject** end = frame->localsplus + copy->co_nlocalsplus + copy->co_stacksize;
  if (frame->frame_obj != NULL || end - 1 != state->datastack_top ||
      end >= state->datastack_limit) {
    return 0;
  }
  state->datastack_top = end;
  frame->prev_instr = _PyCode_CODE(copy) - 1;
  Py_SETREF(frame->f_code, (PyCodeObject*)Py_NewRef(copy)); /* The function still has the old. */
  return 1;
}

PyCodeObject* dapdbg_movable_generator(_PyInterpreterFrame* frame) {
  if (frame->owner != FRAME_OWNED_BY_GENERATOR) return NULL;
  const PyGenObject* generator = _PyFrame_GetGenerator(frame);
  const PyObject* handled = generator->gi_exc_state.exc_value;
  /* On its way in it is marked as executing already, and so it still is when it has ended. */
  const int last = _Py_OPCODE(*frame->prev_instr);
  const bool is_movable = (last == YIELD_VALUE || last == RETURN_GENERATOR) &&
                          (handled == NULL || handled == Py_None) &&
                          (frame->frame_obj == NULL || Py_REFCNT(frame->frame_obj) == 1);
  return is_movable ? generator->gi_code : NULL;
}

void dapdbg_move_generator(_PyInterpreterFrame* frame, PyCodeObject* code,
                           int (*moved)(const void* layout, int offset), const void* layout) {
  const int offset = moved(layout, 2 * _PyInterpreterFrame_LASTI(frame));
  frame->prev_instr = _PyCode_CODE(code) + (offset / 2);
  Py_SETREF(frame->f_code, (PyCodeObject*)Py_NewRef(code));
}
#else
void dapdbg_disable_lines(PyCodeObject* code, int tool, const char* plain, int begin, int end) {
  const _PyCoMonitoringData* data = code->_co_monitoring;
  if (data == NULL || data->active_monitors.tools[PY_MONITORING_EVENT_LINE] != 1 << tool) return;
  for (size_t event = 0; event < sizeof data->active_monitors.tools; ++event) {
    if ((data->active_monitors.tools[event] & ~(1 << tool)) != 0) return;
  }
  for (int at = begin; at < end; at += 2) {
    const bool is_instruction = plain[at] != CACHE;
    if (is_instruction && (uint8_t)code->co_code_adaptive[at] == INSTRUMENTED_LINE) {
      code->co_code_adaptive[at] = plain[at];
    }
  }
}
#endif

bool dapdbg_is_lazy_import(PyObject* value) {
#if PY_VERSION_HEX >= 0x030F0000
  return PyLazyImport_CheckExact(value);
#else
  (void)value;
  return false;
#endif
}
