// The hooks of CPython 3.10 and 3.11: a frame evaluator (PEP 523), which covers every thread.
//
// A native thread gets a new thread state for each callback, so a trace function set on it is gone
// by the next. The evaluator sets ours on the way into each frame that needs it, and takes it off
// on the way into each frame that does not.

#include "runtime/cpython/capi/bytecode.hpp"
#include "runtime/cpython/capi/threads.hpp"
#include "runtime/cpython/hooks/backend.hpp"
#include "runtime/cpython/hooks/tracing/inlined_getitem.hpp"
#include "runtime/cpython/hooks/tracing/probes.hpp"
#include "runtime/cpython/hooks/tracing/trace_slot.hpp"
#include "runtime/cpython/stops/events.hpp"
#include "runtime/os/spare_stack.hpp"

namespace dapdbg::cpython {
namespace {

using trace_slot::is_traced;
using trace_slot::set_traced;
using EvalFrame = DAPDBG_EVAL_FRAME;

#if PY_VERSION_HEX >= 0x030B0000
template <typename Field>
Field* field_of(EvalFrame* frame, std::size_t offset) {
  return *reinterpret_cast<Field**>(reinterpret_cast<char*>(frame) + offset);
}
PyCodeObject* code_in(EvalFrame* frame) {
  return field_of<PyCodeObject>(frame, dapdbg_frame_code_offset);
}
PyObject* function_of(EvalFrame* frame) {
  return field_of<PyObject>(frame, dapdbg_frame_function_offset);
}
#else
PyCodeObject* code_in(EvalFrame* frame) { return frame->f_code; }
PyObject* function_of(EvalFrame* /*frame*/) { return nullptr; }
#endif

/// False while another tool, such as torch.compile, has the slot. We wait to get beneath it: it
/// saves and restores whatever it finds there, and would take us out if we went on top.
bool has_evaluator = false;
/// Set by every frame of our own that passes through the evaluator.
bool was_reached = false;
/// The present epoch, unless something other than a breakpoint needs to see frames come and go.
std::uint32_t quiet_epoch = UINT32_MAX;

// greenlet copies C stacks, and switches to a frame without passing through the evaluator.
/// Frames in which the evaluator is left out, because a spare stack would crash greenlet.
int frames_without_evaluator = 0;
/// While there is one, no frame is spared tracing: it might switch straight to the one that needs
/// it.
int open_frames_needing_tracing = 0;

bool needs_tracing(const CodeInfo& info) {
  return info.wanted || (summary.on_raise && info.is_user());
}

/// Frames that began before the evaluator was installed return without passing through it. So a
/// thread is traced as long as any frame on its stack needs it.
bool stack_needs_tracing(PyThreadState* state) {
  if (!summary.active || !has_evaluator) return summary.active;
  // Each frame of a deep recursion asks this on its way out, so the walk has a bound.
  int budget = 256;
  bool needs = false;
  for_each_frame(state, [&](PyFrameObject* frame) {
    needs = needs_tracing(info_of(frame)) || --budget == 0;
    return !needs;
  });
  return needs;
}

/// What happens after a call, when there is more to it than restoring the trace function.
[[gnu::noinline]] PyObject* finish_call(PyThreadState* state, PyCodeObject* code,
                                        PyObject* result) {
  if (result != nullptr && summary.stepping) {
    const std::shared_ptr<Step> step = stepping::current();
    const bool is_function = (code->co_flags & (CO_GENERATOR | CO_COROUTINE)) == 0;
    if (step && is_function && step->frame.frame() == PyEval_GetFrame()) {
      stepping::note_return(*step, code, result);
    }
  } else if (result == nullptr && summary.on_unwind && info_of(code).is_user()) {
    const Ref exception = take_error();
    if (events::on_escape(code, exception.get(), Ref(PyThreadState_GetFrame(state)).frame())) {
      raise_error(exception);
    }
  }
  return result;
}

[[gnu::always_inline]] inline PyObject* run_frame(PyThreadState* state, EvalFrame* frame,
                                                  int is_throw) {
  if (state->tracing != 0) {
    was_reached = true;
    return _PyEval_EvalFrameDefault(state, frame, is_throw);
  }
  const std::uint32_t epoch = summary.epoch;
  const bool caller_is_traced = is_traced(state);
  PyCodeObject* code = code_in(frame);
  if (!can_judge(code)) return _PyEval_EvalFrameDefault(state, frame, is_throw);
  const CodeInfo& info = info_of(code);
  bool needs = needs_tracing(info);
  if (needs) inlined_getitem::prevent(function_of(frame));
  needs = needs && !probes::take_over(state, frame, code, info);
  code = code_in(frame);  // The function may drop the original during the call.
  const bool is_counted = needs && summary.has_greenlets;
  if (is_counted) ++open_frames_needing_tracing;
  const bool traces = needs || open_frames_needing_tracing > 0;
  if (traces != caller_is_traced) set_traced(state, traces);

  PyObject* result = _PyEval_EvalFrameDefault(state, frame, is_throw);

  if (is_counted) --open_frames_needing_tracing;
  if (summary.stepping || summary.on_unwind) result = finish_call(state, code, result);
  if (result != nullptr && probes::is_generator(code)) probes::hand_back(frame, code);
  if (epoch != summary.epoch) [[unlikely]] {
    const SavedError saved;
    set_traced(state, stack_needs_tracing(state));
  } else if (is_traced(state) != caller_is_traced) {
    set_traced(state, caller_is_traced);
  }
  return result;
}

/// The stack floor of the thread that made the last call. It saves each call a look-up of
/// thread-local storage, which in a shared library is a call too.
struct KnownStack {
  std::uint64_t thread_state = 0;
  std::uintptr_t floor = 0;
};
KnownStack known_stack;

/// With an evaluator, 3.11 spends C stack on every Python call, where alone it spends none.
[[gnu::noinline]] PyObject* run_frame_with_enough_stack(PyThreadState* state, EvalFrame* frame,
                                                        int is_throw) {
  PyObject* result = nullptr;
  if (summary.has_greenlets && os::stack_is_running_out()) {
    ++frames_without_evaluator;
    rearm();
    result = _PyEval_EvalFrameDefault(state, frame, is_throw);
    --frames_without_evaluator;
    rearm();
    return result;
  }
  auto work = [&] { result = run_frame(state, frame, is_throw); };
  known_stack = {};
  os::with_enough_stack([](void* call) { (*static_cast<decltype(work)*>(call))(); }, &work);
  known_stack = {};
  return result;
}

bool has_room(const PyThreadState* state) {
  return PY_VERSION_HEX < 0x030B0000 ||
         (state->id == known_stack.thread_state && os::stack_position() >= known_stack.floor);
}

[[gnu::noinline]] PyObject* attend_to_frame(PyThreadState* state, EvalFrame* frame, int is_throw) {
  if (!has_room(state)) {
    if (os::stack_is_low()) return run_frame_with_enough_stack(state, frame, is_throw);
    known_stack = {.thread_state = state->id, .floor = os::stack_floor()};
  }
  return run_frame(state, frame, is_throw);
}

/// Most frames need nothing before or after, and are just passed on. If one of them gets
/// a breakpoint while it runs, its callers stay traced until the next `rearm`, which only costs
/// time.
PyObject* evaluate_frame(PyThreadState* state, EvalFrame* frame, int is_throw) {
  PyCodeObject* code = code_in(frame);
  const CodeInfo* info = stored_info(code);
  if (info != nullptr && info->epoch == quiet_epoch && !info->wanted && has_room(state) &&
      state->c_tracefunc == nullptr) [[likely]] {
    PyObject* result = _PyEval_EvalFrameDefault(state, frame, is_throw);
    // A filter may have been turned on meanwhile.
    return result != nullptr || !summary.on_unwind ? result : finish_call(state, code, result);
  }
  return attend_to_frame(state, frame, is_throw);
}

void update_evaluator() {
  PyInterpreterState* interpreter = PyInterpreterState_Get();
  const _PyFrameEvalFunction present = _PyInterpreterState_GetEvalFrameFunc(interpreter);
  if (present != evaluate_frame && present != _PyEval_EvalFrameDefault) return;
  has_evaluator = summary.active && frames_without_evaluator == 0 && dapdbg_layouts.frames;
  _PyInterpreterState_SetEvalFrameFunc(interpreter,
                                       has_evaluator ? evaluate_frame : _PyEval_EvalFrameDefault);
}

bool on_exception(PyCodeObject* code, PyObject* details) {
  PyObject* exception = PyTuple_GET_ITEM(details, 1);
  if (!PyExceptionInstance_Check(exception)) return true;
  if (PyObject* traceback = PyTuple_GET_ITEM(details, 2); PyTraceBack_Check(traceback)) {
    PyException_SetTraceback(exception, traceback);
  }
  return events::on_raise(code, exception);
}

Exit exit_of(PyFrameObject* frame, PyObject* value) {
  if (value == nullptr) return Exit::kUnwind;
  return is_suspending(frame) ? Exit::kYield : Exit::kReturn;
}

int on_trace_event(PyFrameObject* frame, int what, PyObject* argument) {
  PyCodeObject* code = Ref(PyFrame_GetCode(frame)).code();  // The frame keeps it alive.
  if (!can_judge(code)) return 0;
  bool succeeded = true;
  if (what == PyTrace_LINE) {
    succeeded = events::on_line(code, PyFrame_GetLineNumber(frame)) != events::Verdict::kRaise;
  } else if (what == PyTrace_CALL) {
    if (!has_evaluator) update_evaluator();
    const CodeInfo& info = info_of(code);
    if (info.plan && info.plan->watches_entry()) events::on_entry(code);
  } else if (what == PyTrace_RETURN && summary.stepping) {
    succeeded = events::on_exit(code, exit_of(frame, argument), argument);
  } else if (what == PyTrace_EXCEPTION && summary.on_raise) {
    succeeded = on_exception(code, argument);
  }
  return succeeded ? 0 : -1;
}

void rearm_hooks() {
  const bool is_quiet =
      !summary.stepping && !summary.on_raise && !summary.on_unwind && !summary.has_greenlets;
  quiet_epoch = is_quiet ? summary.epoch : UINT32_MAX;
  update_evaluator();
  if (summary.active) {
    trace_slot::survive_settrace();
    static const void* scanned_for = nullptr;
    if (std::exchange(scanned_for, hook_state().table.get()) != hook_state().table.get()) {
      inlined_getitem::undo_all();
    }
  }
  // Judging code can run Python, which a walk over the threads must not. So it is judged first,
  // and the walk is repeated until it meets nothing stale.
  for (bool is_settled = false; !is_settled;) {
    std::vector<Ref> stale;
    for_each_thread([&](PyThreadState* state) {
      bool needs = summary.active && !has_evaluator;
      for_each_frame(state, [&](PyFrameObject* frame) {
        Ref code(PyFrame_GetCode(frame));
        const CodeInfo* info = stored_info(code.code());
        if (info != nullptr && info->epoch == summary.epoch) {
          needs = needs || needs_tracing(*info);
        } else if (summary.active) {
          stale.push_back(std::move(code));
        }
        return true;
      });
      set_traced(state, needs);
    });
    for (const Ref& code : stale) info_of(code.code());
    is_settled = stale.empty();
  }
}

std::string check_evaluator() {
  PyInterpreterState* interpreter = PyInterpreterState_Get();
  if (!has_evaluator || _PyInterpreterState_GetEvalFrameFunc(interpreter) == evaluate_frame)
    return "";
  // A tool on top of us does no harm if it passes frames on, as torch.compile does.
  was_reached = false;
  const Ref names(PyDict_New());
  const Ref ran(names ? PyRun_String("None", Py_eval_input, names.get(), names.get()) : nullptr);
  if (!ran || was_reached || !has_evaluator) return "";
  has_evaluator = false;
  rearm();
  if (has_evaluator)
    return "Breakpoints may have been missed: another tool removed dapdbg's frame evaluator. It is "
           "back.";
  return "Breakpoints may not fire on new threads: another tool has taken the frame evaluator.";
}

}  // namespace

Backend make_backend() {
  trace_slot::set_handler(on_trace_event);
  return {.rearm = rearm_hooks, .check = check_evaluator};
}

}  // namespace dapdbg::cpython
