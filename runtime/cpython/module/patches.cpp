#include "runtime/cpython/module/patches.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "runtime/cpython/module/intercept.hpp"

namespace dapdbg::cpython::patches {
namespace {

/// The `Intercept`s on each function, the latest first.
std::unordered_map<PyObject*, std::vector<Ref>>& installed() {
  static auto& instance = *new std::unordered_map<PyObject*, std::vector<Ref>>;
  return instance;
}

template <PyTypeObject* Base>
PyObject* call_patched(PyObject* function, PyObject* arguments, PyObject* keywords) {
  std::vector<Ref> intercepts;
  // An old-style subinterpreter shares the functions of `sys` and `builtins`.
  if (PyInterpreterState_Get() == PyInterpreterState_Main()) {
    const Exclusive exclusive;
    if (const auto found = installed().find(function); found != installed().end()) {
      intercepts = found->second;
    }
  }
  return call_with_hooks(intercepts, Base->tp_call, function, arguments, keywords).release();
}

template <PyTypeObject* Base>
PyTypeObject* patched_type() {
  static std::array attributes{
      PyGetSetDef{"__class__", [](PyObject*, void*) { return Ref::borrow(Base).release(); }},
      PyGetSetDef{}};
  // pickle knows a function by its exact type, and asks any other object what to do.
  static std::array methods{
      PyMethodDef{"__reduce__",
                  [](PyObject* self, PyObject*) -> PyObject* {
                    const Ref reduce = import_from("dapdbg._base.pickling", "reduce_function");
                    return reduce ? PyObject_CallOneArg(reduce.get(), self) : nullptr;
                  },
                  METH_NOARGS, nullptr},
      PyMethodDef{}};
  static PyTypeObject type = blank_type(Base->tp_name, Base->tp_basicsize);
  if (type.tp_base != nullptr) return &type;
  type.tp_base = Base;
  type.tp_call = call_patched<Base>;
  type.tp_getset = attributes.data();
  if (Base == &PyFunction_Type) type.tp_methods = methods.data();
  // The type's own `__doc__` would hide each function's.
  if (PyType_Ready(&type) != 0 || PyDict_DelItemString(type.tp_dict, "__doc__") != 0) {
    type.tp_base = nullptr;
    return nullptr;
  }
  PyType_Modified(&type);
  return &type;
}

PyObject* install(PyObject* /*module*/, PyObject* intercept) {
  const Exclusive exclusive;
  PyObject* function = intercepted_function(intercept);
  if (function == nullptr) return PyErr_Format(PyExc_TypeError, "expected an Intercept");
  if (!installed().contains(function)) {
    PyTypeObject* type = nullptr;
    if (Py_IS_TYPE(function, &PyFunction_Type)) {
      type = patched_type<&PyFunction_Type>();
    } else if (Py_IS_TYPE(function, &PyCFunction_Type)) {
      type = patched_type<&PyCFunction_Type>();
    } else {
      PyErr_Format(PyExc_TypeError, "expected a function, not %s", Py_TYPE(function)->tp_name);
    }
    if (type == nullptr) return nullptr;
    Py_SET_TYPE(function, type);
  }
  std::vector<Ref>& chain = installed()[function];
  if (std::ranges::find(chain, intercept, &Ref::get) == chain.end()) {
    chain.insert(chain.begin(), Ref::borrow(intercept));
  }
  Py_RETURN_NONE;
}

PyObject* uninstall(PyObject* /*module*/, PyObject* intercept) {
  const Exclusive exclusive;
  PyObject* function = intercepted_function(intercept);
  const auto found = installed().find(function);
  if (found == installed().end()) Py_RETURN_NONE;
  std::erase_if(found->second, [=](const Ref& each) { return each.get() == intercept; });
  if (found->second.empty()) {
    installed().erase(found);
    Py_SET_TYPE(function, Py_TYPE(function)->tp_base);
  }
  Py_RETURN_NONE;
}

PyObject* call_first(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  if (count == 0) return PyErr_Format(PyExc_TypeError, "expected a function");
  return PyObject_Vectorcall(arguments[0], arguments + 1, static_cast<size_t>(count - 1), nullptr);
}

}  // namespace

PyMethodDef* functions() {
  static std::array definitions{
      PyMethodDef{"install", install, METH_O, nullptr},
      PyMethodDef{"uninstall", uninstall, METH_O, nullptr},
      PyMethodDef{"call", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_first)),
                  METH_FASTCALL, nullptr},
      PyMethodDef{}};
  return definitions.data();
}

}  // namespace dapdbg::cpython::patches
