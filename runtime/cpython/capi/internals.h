#pragma once

#include <Python.h>
#include <stdbool.h>

/* What needs CPython's private layouts. Its internal headers are C, and not all valid C++. */
#ifdef __cplusplus
extern "C" {
#endif

/* Which layouts are as our headers have them. See sampler/layout_check.hpp. */
typedef struct {
  bool gil;
  bool frames; /* Of thread states and frames. If not, what reads them must not be called. */
} Layouts;
extern Layouts dapdbg_layouts;

/* Keeps the list of thread states, and every thread's stack, as they are. The caller holds the
 * GIL, and runs no Python code until it thaws them. */
void dapdbg_freeze_threads(void);
void dapdbg_thaw_threads(void);

/* Gives up the frame objects that the caller made for another, frozen thread.
 *
 * With no GIL an object belongs to the thread that made it, and only that thread can free it. Once
 * ours has ended, the next to start inherits its identity. If that one blocks, the frames would
 * keep the program's locals alive long after their calls have returned. */
void dapdbg_disown_frames(PyThreadState* state);

/* The interpreter's own record of the running frame, or NULL. Unlike a frame object, it is free. */
const void* dapdbg_running_frame(PyThreadState* state);
/* Moves on to a frame's caller. Returns the code that it left, or NULL for a mark of CPython's. */
PyCodeObject* dapdbg_leave_frame(const void** frame);

/* A variable of the running frame, by its slot. Borrowed; NULL if it is unbound. */
PyObject* dapdbg_running_slot(PyThreadState* state, int slot);

#if PY_VERSION_HEX < 0x030D0000
/* The variables of any frame. From 3.13 on, `f_locals` reads and writes them with no side effect.
 */
PyObject** dapdbg_slots(PyFrameObject* frame, int* count);
#endif

#if PY_VERSION_HEX < 0x030B0000
#define DAPDBG_EVAL_FRAME PyFrameObject
#elif PY_VERSION_HEX < 0x030C0000
#define DAPDBG_EVAL_FRAME struct _PyInterpreterFrame
/* Where a frame keeps its code and its function. The frame evaluator reads them on every call. */
extern const size_t dapdbg_frame_code_offset;
extern const size_t dapdbg_frame_function_offset;
#endif

#if PY_VERSION_HEX < 0x030C0000
/* Borrowed; NULL if no Python code is running. */
PyCodeObject* dapdbg_running_code(PyThreadState* state);
/* Has a frame that has not started run `copy`, which needs one more slot of stack. 0 if it cannot.
 */
int dapdbg_swap_code(PyThreadState* state, DAPDBG_EVAL_FRAME* frame, PyCodeObject* copy);

/* The code of the generator or coroutine that owns a frame, which is about to be resumed or has
 * just been suspended. NULL if there is none, if it has ended, or if offsets into the frame's
 * present code may be kept somewhere: by a traceback, or by a handler that is under way. */
PyCodeObject* dapdbg_movable_generator(DAPDBG_EVAL_FRAME* frame);
/* Has such a frame go on in `code`. `moved` translates an offset in bytes. */
void dapdbg_move_generator(DAPDBG_EVAL_FRAME* frame, PyCodeObject* code,
                           int (*moved)(const void* layout, int offset), const void* layout);
#else
/* Does for the line events in a range of bytes what returning DISABLE for each would. `plain` is
 * `co_code`. It does nothing if any other tool watches the code. It needs the GIL. */
void dapdbg_disable_lines(PyCodeObject* code, int tool, const char* plain, int begin, int end);
#endif

/* From 3.15 on, a global may stand for an import that is still to be made. */
bool dapdbg_is_lazy_import(PyObject* value);

#ifdef __cplusplus
}
#endif
