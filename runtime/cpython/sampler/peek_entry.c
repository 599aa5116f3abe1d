#define Py_BUILD_CORE_MODULE 1
#include <Python.h>
/* Python.h comes first. */
#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#elif PY_VERSION_HEX >= 0x030B0000
#include <internal/pycore_frame.h>
#endif

#include "runtime/cpython/sampler/peek.h"
#include "runtime/os/memory.h"

#if PY_VERSION_HEX >= 0x030C0000
/* The loop keeps a frame of its own on the C stack, after the Python frames that it runs. */
const void* dapdbg_peek_entry(const void* address, const void* Py_UNUSED(thread),
                              const void* Py_UNUSED(inner_entry)) {
  _PyInterpreterFrame frame;
#if PY_VERSION_HEX >= 0x030E0000
  return PEEK(address, frame) && frame.owner >= FRAME_OWNED_BY_INTERPRETER ? address : NULL;
#else
  return PEEK(address, frame) && frame.owner == FRAME_OWNED_BY_CSTACK ? address : NULL;
#endif
}
#else
/* The loop keeps a record on the C stack, and those make a list of their own. */
const void* dapdbg_peek_entry(const void* address, const void* thread, const void* inner_entry) {
#if PY_VERSION_HEX >= 0x030B0000
  _PyCFrame record;
  _PyInterpreterFrame frame;
  if (!PEEK(address, frame) || !frame.is_entry) return NULL;
#else
  CFrame record;
  (void)address; /* Every frame has a loop to itself. */
#endif
  if (inner_entry != NULL) return PEEK(inner_entry, record) ? record.previous : NULL;
  const void* innermost = NULL;
  return PEEK(MEMBER(thread, PyThreadState, cframe), innermost) ? innermost : NULL;
}
#endif
