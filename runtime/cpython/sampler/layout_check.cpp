#include "runtime/cpython/sampler/layout_check.hpp"

#include "runtime/cpython/capi/python.hpp"

#include <pthread.h>

#include "runtime/cpython/capi/internals.h"
#include "runtime/cpython/sampler/peek.h"
#include "runtime/os/memory.h"

namespace dapdbg::cpython {
namespace {

bool can_find_gil() {
  PeekedInterpreter peeked{};
  dapdbg_peek_interpreter(&peeked);
  return kFreeThreaded || peeked.gil_holder == PyThreadState_Get();
}

/// Called by a Python function whose first variable is `marker`.
PyObject* can_read_caller(PyObject* /*self*/, PyObject* marker) {
  PyFrameObject* caller = PyEval_GetFrame();
  PeekedThread thread{};
  PeekedFrame frame{};
  const bool is_right =
      dapdbg_peek_thread(PyThreadState_Get(), &thread) && thread.pthread == pthread_self() &&
      dapdbg_peek_frame(thread.frame, &frame) && frame.is_python &&
      frame.name == Ref(PyFrame_GetCode(caller)).code()->co_name &&
      2 * frame.instruction == offset_of(caller) && frame.first_variable == marker;
  return Py_NewRef(is_right ? Py_True : Py_False);
}

bool can_read_frames() {
  static PyMethodDef definition{"can_read_caller", can_read_caller, METH_O, nullptr};
  const SavedError saved;
  const SuppressTracing untraced;
  const Ref check(PyCFunction_New(&definition, nullptr));
  const Ref names(PyDict_New());
  const Ref code(Py_CompileString("lambda check: check(check)", "<dapdbg>", Py_eval_input));
  if (!check || !names || !code) return true;
  const Ref function(PyEval_EvalCode(code.get(), names.get(), names.get()));
  return !function || Ref(PyObject_CallOneArg(function.get(), check.get())).get() != Py_False;
}

}  // namespace

std::string check_layouts() {
  // Where a process may not read itself, a wrong layout could not be tried without a crash.
  if (int trial = 0; !dapdbg_read_memory(&trial, &trial, sizeof trial)) return "";
  dapdbg_layouts = {.gil = can_find_gil(), .frames = can_read_frames()};
  if (dapdbg_layouts.gil && dapdbg_layouts.frames) return "";

  std::string loss = "nothing can be said of who holds the GIL";
  if (!dapdbg_layouts.frames) {
    loss = "conditions are slower, and no stack can be read while the GIL is stuck";
    if (PY_VERSION_HEX < 0x030D0000) loss += ". Variables may be missing at a stop";
    if (!DAPDBG_HAS_MONITORING) loss += ", and breakpoints may not fire on new threads";
  }
  const std::string_view version = Py_GetVersion();
  return "Python " + std::string(version.substr(0, version.find(' '))) +
         " is laid out differently from the " PY_VERSION " that dapdbg was built for, so " + loss +
         ". Install dapdbg from source into this Python.";
}

}  // namespace dapdbg::cpython
