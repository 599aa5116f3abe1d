#include "runtime/cpython/module/intercept.hpp"

#include <array>

#include "runtime/cpython/capi/signals.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/stops/replay.hpp"

namespace dapdbg::cpython {
namespace {

enum Hook : std::uint8_t { kPrepare, kBefore, kAfter, kConvert, kFailed, kRetry, kHookCount };

struct Intercept {
  PyObject_HEAD PyObject* function;
  std::array<PyObject*, kHookCount> hooks;  ///< Null where there is none.
};

Intercept& self_of(PyObject* object) { return *reinterpret_cast<Intercept*>(object); }

/// Calls a hook. A fault of ours is reported and counts as None; only Ctrl-C and the like go on.
Ref call_hook(PyObject* hook, PyObject* arguments, PyObject* keywords, PyObject* outcome) {
  // By the time that the interpreter is finalized, a hook's module may have been emptied.
  if (hook == nullptr || Py_IsInitialized() == 0) return Ref::borrow(Py_None);
  const SuppressTracing untraced;
  Ref result(PyObject_CallFunctionObjArgs(hook, arguments, keywords != nullptr ? keywords : Py_None,
                                          outcome, nullptr));
  if (result || PyErr_ExceptionMatches(PyExc_Exception) == 0 || is_from_signal_handler()) {
    return result;
  }
  const std::string error = describe_error(take_error());
  session::send(link::Output{"important", "dapdbg: a hook failed: " + error + "\n", 0, error});
  return Ref::borrow(Py_None);
}

/// One call of the function, with the hooks that surround it.
Ref attempt(const Intercept& self, PyObject* arguments, PyObject* keywords) {
  if (!call_hook(self.hooks[kBefore], arguments, keywords, nullptr)) return {};
  Ref result(PyObject_Call(self.function, arguments, keywords));
  if (result) {
    if (!call_hook(self.hooks[kAfter], arguments, keywords, result.get())) return {};
    Ref converted = call_hook(self.hooks[kConvert], arguments, keywords, result.get());
    return converted.get() == Py_None ? result : converted;
  }
  if (self.hooks[kFailed] == nullptr) return {};
  const Ref exception = take_error();
  if (call_hook(self.hooks[kFailed], arguments, keywords, exception.get())) raise_error(exception);
  return {};
}

PyObject* call(PyObject* object, PyObject* given, PyObject* keywords) {
  const Intercept& self = self_of(object);
  Ref arguments = call_hook(self.hooks[kPrepare], given, keywords, nullptr);
  if (!arguments) return nullptr;
  if (!PyTuple_Check(arguments.get())) arguments = Ref::borrow(given);
  // A call that a `finally` makes on the way to a replay is not the one to repeat.
  const bool can_repeat = self.hooks[kRetry] != nullptr && replay::pending() == nullptr;
  for (;;) {
    Ref result = attempt(self, arguments.get(), keywords);
    const Ref request = Ref::borrow(can_repeat ? replay::pending() : nullptr);
    if (!request) return result.release();
    PyErr_Clear();
    arguments = call_hook(self.hooks[kRetry], arguments.get(), keywords, request.get());
    if (arguments && !PyTuple_Check(arguments.get())) {
      raise_error(request);  // It is meant for a call further out.
      return nullptr;
    }
    replay::arrive();
    if (!arguments) return nullptr;
  }
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  static std::array<const char*, 8> names{"function", "prepare", "before", "after",
                                          "convert",  "failed",  "retry",  nullptr};
  PyObject* function = nullptr;
  std::array<PyObject*, kHookCount> hooks{};
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$OOOOOO",
                                  const_cast<char**>(names.data()), &function, &hooks[kPrepare],
                                  &hooks[kBefore], &hooks[kAfter], &hooks[kConvert],
                                  &hooks[kFailed], &hooks[kRetry]) == 0) {
    return nullptr;
  }
  PyObject* object = type->tp_alloc(type, 0);
  if (object == nullptr) return nullptr;
  for (PyObject*& hook : hooks) hook = hook == Py_None ? nullptr : Py_XNewRef(hook);
  self_of(object).function = Py_NewRef(function);
  self_of(object).hooks = hooks;
  return object;
}

int traverse(PyObject* object, visitproc visit, void* arg) {
  const Intercept& self = self_of(object);
  Py_VISIT(self.function);
  for (PyObject* hook : self.hooks) Py_VISIT(hook);
  Py_VISIT(Py_TYPE(object));
  return 0;
}

void destroy(PyObject* object) {
  PyObject_GC_UnTrack(object);
  const Intercept& self = self_of(object);
  Py_XDECREF(self.function);
  for (PyObject* hook : self.hooks) Py_XDECREF(hook);
  PyTypeObject* type = Py_TYPE(object);
  type->tp_free(object);
  Py_DECREF(type);
}

/// Binds to an instance if the function would.
PyObject* bind(PyObject* object, PyObject* instance, PyObject* /*type*/) {
  const bool binds = instance != nullptr && instance != Py_None &&
                     Py_TYPE(self_of(object).function)->tp_descr_get != nullptr &&
                     !PyMethod_Check(self_of(object).function);
  return binds ? PyMethod_New(object, instance) : Py_NewRef(object);
}

PyObject* get_attribute(PyObject* object, PyObject* name) {
  PyObject* function = self_of(object).function;
  if (PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0) return Py_NewRef(function);
  // Pickled by name, as a function is.
  if (PyUnicode_CompareWithASCIIString(name, "__reduce_ex__") == 0) {
    static PyMethodDef reduce{
        "__reduce_ex__",
        [](PyObject* held, PyObject*) { return PyObject_GetAttrString(held, "__qualname__"); },
        METH_O, nullptr};
    return PyCFunction_New(&reduce, function);
  }
  return PyObject_GetAttr(function, name);
}

int set_attribute(PyObject* object, PyObject* name, PyObject* value) {
  return PyObject_SetAttr(self_of(object).function, name, value);
}

PyObject* represent(PyObject* object) { return PyObject_Repr(self_of(object).function); }

}  // namespace

Ref make_intercept_type() {
  static std::array slots{PyType_Slot{Py_tp_new, reinterpret_cast<void*>(create)},
                          PyType_Slot{Py_tp_call, reinterpret_cast<void*>(call)},
                          PyType_Slot{Py_tp_descr_get, reinterpret_cast<void*>(bind)},
                          PyType_Slot{Py_tp_getattro, reinterpret_cast<void*>(get_attribute)},
                          PyType_Slot{Py_tp_setattro, reinterpret_cast<void*>(set_attribute)},
                          PyType_Slot{Py_tp_repr, reinterpret_cast<void*>(represent)},
                          PyType_Slot{Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                          PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                          PyType_Slot{0, nullptr}};
  static PyType_Spec spec{"dapdbg._runtime.Intercept", sizeof(Intercept), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, slots.data()};
  return Ref(PyType_FromSpec(&spec));
}

}  // namespace dapdbg::cpython
