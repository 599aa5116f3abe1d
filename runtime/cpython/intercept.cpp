#include "runtime/cpython/intercept.hpp"

#include <array>

#include "runtime/cpython/session.hpp"

namespace dapdbg::cpython {
namespace {

struct Intercept {
  PyObject_HEAD PyObject* function;
  PyObject* before;
  PyObject* after;
  PyObject* failed;
};

Intercept& self_of(PyObject* object) { return *reinterpret_cast<Intercept*>(object); }

/// Calls a hook. A fault of ours is reported and goes no further; only Ctrl-C and the like do.
bool call_hook(PyObject* hook, PyObject* arguments, PyObject* keywords, PyObject* outcome) {
  if (hook == nullptr || hook == Py_None) return true;
  const Backstage backstage;
  const Ref result(PyObject_CallFunctionObjArgs(
      hook, arguments, keywords != nullptr ? keywords : Py_None, outcome, nullptr));
  if (result) return true;
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) return false;
  const std::string error = describe_error(take_error());
  session::send(link::Output{"important", "dapdbg: a hook failed: " + error + "\n", 0, error});
  return true;
}

PyObject* call(PyObject* object, PyObject* arguments, PyObject* keywords) {
  const Intercept& self = self_of(object);
  if (!call_hook(self.before, arguments, keywords, nullptr)) return nullptr;
  Ref result(PyObject_Call(self.function, arguments, keywords));
  if (result) {
    return call_hook(self.after, arguments, keywords, result.get()) ? result.release() : nullptr;
  }
  if (self.failed == nullptr) return nullptr;
  const Ref exception = take_error();
  if (call_hook(self.failed, arguments, keywords, exception.get())) raise_error(exception);
  return nullptr;
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  static std::array<const char*, 5> names{"function", "before", "after", "failed", nullptr};
  std::array<PyObject*, 4> given{};
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$OOO", const_cast<char**>(names.data()),
                                  given.data(), &given[1], &given[2], &given[3]) == 0) {
    return nullptr;
  }
  PyObject* object = type->tp_alloc(type, 0);
  if (object == nullptr) return nullptr;
  Intercept& self = self_of(object);
  self.function = Py_NewRef(given[0]);
  self.before = Py_XNewRef(given[1]);
  self.after = Py_XNewRef(given[2]);
  self.failed = Py_XNewRef(given[3]);
  return object;
}

int traverse(PyObject* object, visitproc visit, void* arg) {
  const Intercept& self = self_of(object);
  for (PyObject* held : {self.function, self.before, self.after, self.failed}) Py_VISIT(held);
  Py_VISIT(Py_TYPE(object));
  return 0;
}

void destroy(PyObject* object) {
  PyObject_GC_UnTrack(object);
  const Intercept& self = self_of(object);
  for (PyObject* held : {self.function, self.before, self.after, self.failed}) Py_XDECREF(held);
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
