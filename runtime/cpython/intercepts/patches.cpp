#include "runtime/cpython/intercepts/patches.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "runtime/cpython/intercepts/intercept.hpp"

namespace dapdbg::cpython::patches {
namespace {

struct Patch {
  /// A tuple of `Intercept`s, the latest first. It is replaced and never changed, so a call can
  /// hold on to it.
  Ref intercepts;
  vectorcallfunc call_unpatched;
};

std::unordered_map<PyObject*, Patch>& installed() {
  static auto& instance = *new std::unordered_map<PyObject*, Patch>;
  return instance;
}

std::span<PyObject* const> items_of(const Ref& tuple) {
  return {&PyTuple_GET_ITEM(tuple.get(), 0),
          static_cast<std::size_t>(PyTuple_GET_SIZE(tuple.get()))};
}

/// The latest answers of `installed`, whose own look-up misses the processor's cache several times.
std::array<const std::pair<PyObject* const, Patch>*, 61> lately_called{};

Patch patch_of(PyObject* function) {
  const Exclusive exclusive;
  auto& known = lately_called[std::hash<PyObject*>{}(function) % lately_called.size()];
  if (known == nullptr || known->first != function) {
    const auto found = installed().find(function);
    if (found == installed().end()) return {};
    known = &*found;
  }
  return known->second;
}

PyObject* call_through(const Patch& patch, PyObject* function, const Arguments& arguments) {
  const std::span intercepts = items_of(patch.intercepts);
  const Intercept& first = NativeType<Intercept>::of(intercepts.front());
  return Call{first, intercepts.subspan(1), function, patch.call_unpatched}.run(arguments);
}

vectorcallfunc& vectorcall_of(PyObject* function) {
  return reinterpret_cast<PyFunctionObject*>(function)->vectorcall;
}

PyObject* call_patched_function(PyObject* function, PyObject* const* values, std::size_t count,
                                PyObject* names) {
  const Patch patch = patch_of(function);
  // With no GIL, another thread may have just taken the last one off.
  if (!patch.intercepts) return vectorcall_of(function)(function, values, count, names);
  return call_through(patch, function, {values, count, names});
}

PyObject* call_unpatched_builtin(PyObject* function, PyObject* const* values, std::size_t count,
                                 PyObject* names) {
  const PackedArguments packed = PackedArguments::from({values, count, names});
  if (!packed.positional) return nullptr;
  return PyCFunction_Type.tp_call(function, packed.positional.get(), packed.keywords.get());
}

PyObject* call_patched_builtin(PyObject* function, PyObject* arguments, PyObject* keywords) {
  // An old-style subinterpreter shares the functions of `sys` and `builtins`.
  const bool is_main = PyInterpreterState_Get() == PyInterpreterState_Main();
  const Patch patch = is_main ? patch_of(function) : Patch{};
  if (!patch.intercepts) return PyCFunction_Type.tp_call(function, arguments, keywords);
  return PackedArguments{Ref::borrow(arguments), Ref::borrow(keywords)}.unpack_for(
      [&](const Arguments& given) { return call_through(patch, function, given); });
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
  // A Python function is called through a field of its own, which `install` sets.
  if (Base == &PyCFunction_Type) type.tp_call = call_patched_builtin;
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

/// The function's `Intercept`s, with `added` in front and without `removed`. Either may be null.
Ref changed(const Patch& patch, PyObject* added, PyObject* removed) {
  std::vector<PyObject*> kept(added != nullptr ? 1 : 0, added);
  if (patch.intercepts)
    std::ranges::remove_copy(items_of(patch.intercepts), std::back_inserter(kept), removed);
  return PackedArguments::from({kept.data(), kept.size()}).positional;
}

PyObject* install(PyObject* /*module*/, PyObject* intercept) {
  const Exclusive exclusive;
  const Intercept* self = NativeType<Intercept>::find(intercept);
  if (self == nullptr) return PyErr_Format(PyExc_TypeError, "expected an Intercept");
  PyObject* function = self->function.get();
  const Patch earlier = patch_of(function);
  if (earlier.intercepts && std::ranges::count(items_of(earlier.intercepts), intercept) > 0) {
    Py_RETURN_NONE;
  }
  Patch patch{changed(earlier, intercept, nullptr), earlier.call_unpatched};
  if (!patch.intercepts) return nullptr;
  if (!earlier.intercepts) {
    const bool is_builtin = Py_IS_TYPE(function, &PyCFunction_Type);
    if (!is_builtin && !Py_IS_TYPE(function, &PyFunction_Type)) {
      return PyErr_Format(PyExc_TypeError, "expected a function, not %s",
                          Py_TYPE(function)->tp_name);
    }
    PyTypeObject* type =
        is_builtin ? patched_type<&PyCFunction_Type>() : patched_type<&PyFunction_Type>();
    if (type == nullptr) return nullptr;
    patch.call_unpatched = is_builtin
                               ? call_unpatched_builtin
                               : std::exchange(vectorcall_of(function), call_patched_function);
    Py_SET_TYPE(function, type);
  }
  installed()[function] = std::move(patch);
  Py_RETURN_NONE;
}

PyObject* uninstall(PyObject* /*module*/, PyObject* intercept) {
  const Exclusive exclusive;
  const Intercept* self = NativeType<Intercept>::find(intercept);
  PyObject* function = self != nullptr ? self->function.get() : nullptr;
  const Patch earlier = patch_of(function);
  if (!earlier.intercepts || std::ranges::count(items_of(earlier.intercepts), intercept) == 0) {
    Py_RETURN_NONE;
  }
  if (items_of(earlier.intercepts).size() > 1) {
    Ref rest = changed(earlier, nullptr, intercept);
    if (!rest) return nullptr;
    installed()[function] = {std::move(rest), earlier.call_unpatched};
    Py_RETURN_NONE;
  }
  Py_SET_TYPE(function, Py_TYPE(function)->tp_base);
  if (PyFunction_Check(function)) vectorcall_of(function) = earlier.call_unpatched;
  lately_called = {};
  installed().erase(function);
  Py_RETURN_NONE;
}

}  // namespace

PyMethodDef* functions() {
  static std::array definitions{PyMethodDef{"install", install, METH_O, nullptr},
                                PyMethodDef{"uninstall", uninstall, METH_O, nullptr},
                                PyMethodDef{}};
  return definitions.data();
}

}  // namespace dapdbg::cpython::patches
