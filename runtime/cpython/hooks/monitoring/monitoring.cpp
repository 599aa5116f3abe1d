// The hooks of CPython 3.12 and later: sys.monitoring, which covers every thread.
//
// A code object is judged when it first starts, and that event is then disabled. Only code with a
// breakpoint or a step gets line events, and each line without one disables itself. `rearm` turns
// all of them back on, so that they are judged again.

#include "runtime/cpython/capi/bytecode.hpp"
#include "runtime/cpython/capi/threads.hpp"
#include "runtime/cpython/hooks/backend.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/stops/events.hpp"

namespace dapdbg::cpython {
namespace {

using events::Verdict;

/// The values of `sys.monitoring.events`, which are the same in every version.
enum Event : std::uint16_t {
  kStart = 1 << 0,
  kResume = 1 << 1,
  kReturn = 1 << 2,
  kYield = 1 << 3,
  kLine = 1 << 5,
  kJump = 1 << 7,
};

struct Monitoring {
  PyObject* module = nullptr;
  PyObject* disable = nullptr;
  int tool = -1;
  bool is_taken = false;  ///< The id is another tool's now, whose events we must leave alone.
  int global_events = 0;
  // The numbers of these differ between versions.
  int raise = 0;
  int unwind = 0;
  int thrown = 0;
};
Monitoring monitoring;

template <typename... Arguments>
bool call(const char* function, const char* format, Arguments... arguments) {
  if (monitoring.is_taken) return false;
  const Ref result(PyObject_CallMethod(monitoring.module, function, format, arguments...));
  if (!result) PyErr_Clear();
  return static_cast<bool>(result);
}

PyObject* go_on() { return Py_NewRef(Py_None); }
PyObject* disable() { return Py_NewRef(monitoring.disable); }
PyObject* go_on_if(bool succeeded) { return succeeded ? go_on() : nullptr; }

PyObject* reply(Verdict verdict) {
  // With no GIL, CPython acts on DISABLE some time after we return it, maybe after the next
  // `rearm`. A start that is lost so is made up for by the walk over running frames; a line is not.
  if (verdict == Verdict::kNeverAgain && !kFreeThreaded) return disable();
  return go_on_if(verdict != Verdict::kRaise);
}

PyCodeObject* code_in(PyObject* const* arguments) {
  return reinterpret_cast<PyCodeObject*>(arguments[0]);
}
int number(PyObject* object) { return static_cast<int>(small_int(object).value_or(-1)); }

const CodeInfo& arm(PyCodeObject* code) {
  for (;;) {
    CodeInfo& info = info_of(code);
    int wanted = info.wanted ? kLine | kJump : 0;
    if (summary.stepping && (info.stepped || info.is_user())) wanted |= kReturn | kYield;
    if (wanted == info.events) return info;
    const SavedError saved;
    const SuppressTracing untraced;
    call("set_local_events", "iOi", monitoring.tool, code, wanted);
    // Only now. With no GIL the call lets other threads in, and they must not take it as done.
    info.events = wanted;
  }
}

/// Most code can be dismissed by its file, with nothing stored for it.
bool is_plainly_unwanted(PyCodeObject* code) {
  const HookState& state = hook_state();
  if (summary.stepping || state.config().pausing || !state.table->on_functions().empty() ||
      stored_info(code) != nullptr) {
    return false;
  }
  engine::SourceFile& file = file_named(code->co_filename);
  find_original(file);
  return file.origins.empty() && file.original.empty() && !file.is_relative() &&
         state.table->in_file(file.real_path).empty();
}

PyObject* on_start(PyObject* const* arguments) {
  PyCodeObject* code = code_in(arguments);
  if (is_plainly_unwanted(code)) return disable();
  const CodeInfo& info = arm(code);
  if (info.plan && info.plan->watches_entry()) {
    events::on_entry(code);
    return go_on();
  }
  // From 3.13 on, a start that is not watched is specialized, and then hides a line event on its
  // own line: the only one that a lambda has.
  const bool needs_first_line =
      info.stepped || (info.plan && info.plan->at(code->co_firstlineno) != nullptr);
  return PY_VERSION_HEX >= 0x030D0000 && needs_first_line ? go_on() : disable();
}

PyObject* on_throw(PyObject* const* arguments) {
  if (!is_plainly_unwanted(code_in(arguments))) arm(code_in(arguments));
  return go_on();
}

PyObject* on_resume(PyObject* const* arguments) {
  Py_DECREF(on_throw(arguments));
  return disable();
}

/// CPython instruments every jump's target for line events, but reports none for a jump within a
/// line. Such a target, like the head of a comprehension, gives us no chance to return DISABLE, and
/// would never be specialized again.
[[gnu::noinline]] void disable_other_lines(PyCodeObject* code) {
  if (kFreeThreaded || summary.stepping || monitoring.is_taken || !dapdbg_layouts.frames) return;
  if (std::exchange(info_of(code).swept_epoch, summary.epoch) == summary.epoch) return;
  const SavedError saved;
  const Ref plain = instructions_of(code);
  const LineTable table = read_line_table(code);
  const CodeInfo& info = info_of(code);
  if (!plain || info.stepped) return;
  for (const auto& [line, runs] : table.runs) {
    if (info.plan && info.plan->at(line) != nullptr) continue;
    for (const engine::Run& run : runs) {
      dapdbg_disable_lines(code, monitoring.tool, PyBytes_AS_STRING(plain.get()), run.begin,
                           run.end);
    }
  }
}

PyObject* on_line(PyObject* const* arguments) {
  PyCodeObject* code = code_in(arguments);
  const Verdict verdict = events::on_line(code, number(arguments[1]));
  if (verdict == Verdict::kNeverAgain) disable_other_lines(code);
  return reply(verdict);
}

/// A loop on one line makes no line events, only backward jumps.
PyObject* on_jump(PyObject* const* arguments) {
  PyCodeObject* code = code_in(arguments);
  const int from = number(arguments[1]);
  const int to = number(arguments[2]);
  if (to > from) return disable();
  const int line = PyCode_Addr2Line(code, to);
  if (line != PyCode_Addr2Line(code, from)) return disable();
  return reply(events::on_line(code, line, to));
}

template <Exit kExit>
PyObject* on_exit(PyObject* const* arguments) {
  if (!summary.stepping) return reply(Verdict::kNeverAgain);
  return go_on_if(events::on_exit(code_in(arguments), kExit, arguments[2]));
}

PyObject* on_raise(PyObject* const* arguments) {
  return go_on_if(!summary.on_raise || events::on_raise(code_in(arguments), arguments[2]));
}

PyObject* on_unwind(PyObject* const* arguments) {
  PyCodeObject* code = code_in(arguments);
  if (summary.on_unwind && info_of(code).is_user()) {
    PyFrameObject* frame = PyEval_GetFrame();
    const Ref caller(frame != nullptr ? PyFrame_GetBack(frame) : nullptr);
    if (!events::on_escape(code, arguments[2], caller.frame())) return nullptr;
  }
  return go_on_if(!summary.stepping || events::on_exit(code, Exit::kUnwind, nullptr));
}

/// A callable with nothing but a vectorcall. A builtin function would count towards the recursion
/// limit, and fail where the program alone does not.
struct Callback {
  PyObject_HEAD vectorcallfunc vectorcall;
};

template <PyObject* (*kHandler)(PyObject* const*), Py_ssize_t kArguments>
PyObject* dispatch(PyObject* /*self*/, PyObject* const* arguments, size_t count,
                   PyObject* /*keywords*/) {
  // Compiled extensions can fire events for objects that only look like code.
  if (PyVectorcall_NARGS(count) < kArguments || !PyCode_Check(arguments[0])) return go_on();
  const Exclusive exclusive;
  return can_judge(code_in(arguments)) ? kHandler(arguments) : go_on();
}

bool register_callback(int event, vectorcallfunc function) {
  static PyTypeObject type = [] {
    PyTypeObject blank = blank_type("dapdbg.Callback", sizeof(Callback));
    blank.tp_vectorcall_offset = offsetof(Callback, vectorcall);
    blank.tp_call = PyVectorcall_Call;
    blank.tp_flags = Py_TPFLAGS_HAVE_VECTORCALL;
    return blank;
  }();
  const Ref callback(PyType_Ready(&type) == 0 ? PyObject_New(Callback, &type) : nullptr);
  if (!callback) return false;
  reinterpret_cast<Callback*>(callback.get())->vectorcall = function;
  return call("register_callback", "iiO", monitoring.tool, event, callback.get());
}

int event_named(const char* name) {
  const Ref all = attribute(monitoring.module, "events");
  const Ref event = all ? attribute(all.get(), name) : Ref();
  return event ? number(event.get()) : 0;
}

bool install() {
  monitoring.module = Py_XNewRef(PySys_GetObject("monitoring"));
  if (monitoring.module == nullptr) return false;
  monitoring.disable = attribute(monitoring.module, "DISABLE").release();
  monitoring.raise = event_named("RAISE");
  monitoring.unwind = event_named("PY_UNWIND");
  monitoring.thrown = event_named("PY_THROW");
  // The unassigned ids come first, which leaves the debugger's id to pdb.
  for (const int tool : {4, 3, 0}) {
    if (monitoring.tool < 0 && call("use_tool_id", "is", tool, "dapdbg")) monitoring.tool = tool;
  }
  return monitoring.tool >= 0 && register_callback(kStart, dispatch<on_start, 1>) &&
         register_callback(kResume, dispatch<on_resume, 1>) &&
         register_callback(monitoring.thrown, dispatch<on_throw, 1>) &&
         register_callback(kLine, dispatch<on_line, 2>) &&
         register_callback(kJump, dispatch<on_jump, 3>) &&
         register_callback(kReturn, dispatch<on_exit<Exit::kReturn>, 3>) &&
         register_callback(kYield, dispatch<on_exit<Exit::kYield>, 3>) &&
         register_callback(monitoring.raise, dispatch<on_raise, 3>) &&
         register_callback(monitoring.unwind, dispatch<on_unwind, 3>);
}

void notice_if_taken() {
  const Ref owner(PyObject_CallMethod(monitoring.module, "get_tool", "i", monitoring.tool));
  if (owner && !(PyUnicode_Check(owner.get()) && to_text(owner.get()) == "dapdbg"))
    monitoring.is_taken = true;
  PyErr_Clear();
}

void arm_running_code() {
  std::vector<Ref> running;
  for_each_thread([&](PyThreadState* state) {
    for_each_frame(state, [&](PyFrameObject* frame) {
      running.emplace_back(PyFrame_GetCode(frame));
      return true;
    });
  });
  for (const Ref& code : running) {
    if (!is_plainly_unwanted(code.code())) arm(code.code());
  }
}

void rearm_hooks() {
  if (monitoring.tool < 0 && (!summary.active || !install())) {
    if (summary.active) {
      session::warn("No breakpoint can fire: other tools use every id of sys.monitoring.");
    }
    return;
  }
  notice_if_taken();
  int wanted = summary.active ? kStart | kResume | monitoring.thrown : 0;
  if (summary.on_raise) wanted |= monitoring.raise;
  if (summary.on_unwind || summary.stepping) wanted |= monitoring.unwind;
  if (std::exchange(monitoring.global_events, wanted) != wanted) {
    call("set_events", "ii", monitoring.tool, wanted);
  }
  // Code that is not running sheds its events by itself, as each one comes up.
  if (summary.active) call("restart_events", nullptr);
  arm_running_code();
}

std::string check_tool_id() {
  if (monitoring.tool >= 0) notice_if_taken();
  if (!monitoring.is_taken) return "";
  return "Breakpoints may not fire: another tool has taken dapdbg's id of sys.monitoring, " +
         std::to_string(monitoring.tool) + ".";
}

}  // namespace

Backend make_backend() { return {.rearm = rearm_hooks, .check = check_tool_id}; }

}  // namespace dapdbg::cpython
