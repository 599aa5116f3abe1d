#define Py_BUILD_CORE_MODULE 1
#include <Python.h>
/* Python.h comes first. */
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stdint.h>
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#elif PY_VERSION_HEX >= 0x030B0000
#include <internal/pycore_frame.h>
#endif

#include "runtime/cpython/capi/internals.h"
#include "runtime/cpython/sampler/peek.h"
#include "runtime/os/memory.h"

void dapdbg_peek_interpreter(PeekedInterpreter* peeked) {
  PyInterpreterState* interpreter = PyInterpreterState_Main();
  *peeked = (PeekedInterpreter){0};
  if (interpreter == NULL) return;
  peeked->first_thread = PyInterpreterState_ThreadHead(interpreter); /* One load, with no lock. */
#if PY_VERSION_HEX >= 0x030C0000
  /* By the pointer near the start: the GIL itself, far down, moves between patch releases. */
  if (!PEEK(MEMBER(interpreter, PyInterpreterState, ceval.gil), peeked->gil)) return;
#else
  peeked->gil = &_PyRuntime.ceval.gil;
#endif
  struct _gil_runtime_state gil;
  if (!dapdbg_layouts.gil || !PEEK(peeked->gil, gil)) return;
  peeked->gil_size = sizeof gil;
  int locked = 0; /* Their types are atomic in some versions. */
  memcpy(&locked, &gil.locked, sizeof locked);
  memcpy((void*)&peeked->gil_holder, (const void*)&gil.last_holder, sizeof peeked->gil_holder);
  if (locked <= 0) peeked->gil_holder = NULL;
}

bool dapdbg_peek_thread(const void* address, PeekedThread* peeked) {
  PyThreadState state;
  if (!PEEK(address, state) || state.interp != PyInterpreterState_Main()) return false;
  *peeked = (PeekedThread){.next = state.next, .pthread = state.thread_id};
#if PY_VERSION_HEX >= 0x030D0000
  peeked->frame = state.current_frame;
#elif PY_VERSION_HEX >= 0x030B0000
  if (!PEEK(MEMBER(state.cframe, _PyCFrame, current_frame), peeked->frame)) peeked->frame = NULL;
#else
  peeked->frame = state.frame;
#endif
  return true;
}

#if PY_VERSION_HEX >= 0x030B0000
typedef _PyInterpreterFrame Frame;

static const void* caller_of(const Frame* frame) { return frame->previous; }

static const void* code_of(const Frame* frame) {
#if PY_VERSION_HEX >= 0x030E0000
  if (frame->owner >= FRAME_OWNED_BY_INTERPRETER) return NULL;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the low bits say how the reference is counted. */
  return (const void*)(frame->f_executable.bits & ~(uintptr_t)3);
#elif PY_VERSION_HEX >= 0x030D0000
  return frame->owner == FRAME_OWNED_BY_CSTACK ? NULL : frame->f_executable;
#elif PY_VERSION_HEX >= 0x030C0000
  return frame->owner == FRAME_OWNED_BY_CSTACK ? NULL : frame->f_code;
#else
  return frame->f_code;
#endif
}

static const void* first_variable_of(const Frame* frame) {
#if PY_VERSION_HEX >= 0x030E0000
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return (const void*)(frame->localsplus[0].bits & ~(uintptr_t)3);
#else
  return frame->localsplus[0];
#endif
}

static int instruction_of(const Frame* frame, const PyCodeObject* copy) {
  const char* first = MEMBER(code_of(frame), PyCodeObject, co_code_adaptive);
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
  /* Each thread runs a copy of the bytecode. */
  const char* copies = MEMBER(copy->co_tlbc, _PyCodeArray, entries);
  if (!PEEK(copies + ((size_t)frame->tlbc_index * sizeof first), first)) return 0;
#else
  (void)copy;
#endif
#if PY_VERSION_HEX >= 0x030D0000
  const uintptr_t current = (uintptr_t)frame->instr_ptr;
#else
  const uintptr_t current = (uintptr_t)frame->prev_instr;
#endif
  return (int)((intptr_t)(current - (uintptr_t)first) / (intptr_t)sizeof(_Py_CODEUNIT));
}
#else
typedef PyFrameObject Frame;

static const void* caller_of(const Frame* frame) { return frame->f_back; }
static const void* code_of(const Frame* frame) { return frame->f_code; }
static const void* first_variable_of(const Frame* frame) { return frame->f_localsplus[0]; }
static int instruction_of(const Frame* frame, const PyCodeObject* Py_UNUSED(copy)) {
  return frame->f_lasti;
}
#endif

bool dapdbg_peek_frame(const void* address, PeekedFrame* peeked) {
  Frame frame;
  PyCodeObject code;
  if (!PEEK(address, frame)) return false;
  *peeked = (PeekedFrame){.caller = caller_of(&frame)};
  if (!PEEK(code_of(&frame), code) || !Py_IS_TYPE((PyObject*)&code, &PyCode_Type)) return true;
  /* The frame that returns from `__init__` to its caller, which no traceback shows. */
  if (code.co_filename == code.co_name) return true;
  peeked->is_python = true;
  peeked->name = code.co_name;
  peeked->filename = code.co_filename;
  peeked->line_table = code.co_linetable;
  peeked->first_line = code.co_firstlineno;
  peeked->instruction = instruction_of(&frame, &code);
  peeked->first_variable = first_variable_of(&frame);
  peeked->code = code_of(&frame);
  peeked->globals = frame.f_globals;
#if PY_VERSION_HEX >= 0x030B0000
  peeked->variables = MEMBER(address, Frame, localsplus);
  peeked->variable_names = code.co_localsplusnames;
#else
  peeked->variables = MEMBER(address, Frame, f_localsplus);
  peeked->variable_names = code.co_varnames;
#endif
  return true;
}

bool dapdbg_peek_string(const void* address, PeekedText* peeked) {
  PyASCIIObject head;
  if (!PEEK(address, head) || head.ob_base.ob_type != &PyUnicode_Type || !head.state.compact) {
    return false;
  }
  const size_t head_size = head.state.ascii ? sizeof head : sizeof(PyCompactUnicodeObject);
  *peeked = (PeekedText){(const char*)address + head_size, (size_t)head.length, head.state.kind};
  return true;
}

bool dapdbg_peek_bytes(const void* address, PeekedText* peeked) {
  PyVarObject head;
  if (!PEEK(address, head) || head.ob_base.ob_type != &PyBytes_Type) return false;
  *peeked = (PeekedText){MEMBER(address, PyBytesObject, ob_sval), (size_t)head.ob_size, 1};
  return true;
}
