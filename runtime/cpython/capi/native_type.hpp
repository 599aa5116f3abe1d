#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <structmember.h>

#include <cstddef>
#include <initializer_list>
#include <new>
#include <vector>

namespace dapdbg::cpython {

/// The Python type whose instances each hold a `Value`. It is for what runs on every sample, where
/// pybind11 would be too slow.
///
/// A `Value` that holds `Ref`s has `int traverse(visitproc visit, void* arg) const`.
template <typename Value>
class NativeType {
 public:
  struct Object {
    PyObject_HEAD Value value;
  };

  /// Sets an error if false. `name` is such as `dapdbg._runtime.Meter`.
  static bool add_to(PyObject* module, const char* name, std::initializer_list<PyType_Slot> own,
                     unsigned flags = 0) {
    std::vector slots(own);
    slots.push_back({Py_tp_dealloc, reinterpret_cast<void*>(destroy)});
    slots.push_back({Py_tp_traverse, reinterpret_cast<void*>(traverse)});
    slots.push_back({0, nullptr});
    flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE;
    if (slots.front().slot != Py_tp_new) flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
    PyType_Spec spec{name, sizeof(Object), 0, flags, slots.data()};
    type_ = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
    return type_ != nullptr && PyModule_AddType(module, type_) == 0;
  }

  static PyTypeObject* type() { return type_; }
  static Value& of(PyObject* object) { return reinterpret_cast<Object*>(object)->value; }
  /// Null for null, and for any other object.
  static Value* find(PyObject* object) {
    return object != nullptr && PyObject_TypeCheck(object, type_) ? &of(object) : nullptr;
  }

  /// A new reference, or null with an error set.
  static PyObject* make(Value value, PyTypeObject* type = type_) {
    PyObject* object = type->tp_alloc(type, 0);
    if (object != nullptr) new (&of(object)) Value(std::move(value));
    return object;
  }

  /// An attribute for the field of `Value` at `offset`.
  static constexpr PyMemberDef member(const char* name, int kind, std::size_t offset,
                                      int flags = 0) {
    return {name, kind, static_cast<Py_ssize_t>(sizeof(PyObject) + offset), flags, nullptr};
  }

 private:
  static_assert(alignof(Value) <= alignof(PyObject));

  static void destroy(PyObject* object) {
    PyObject_GC_UnTrack(object);
    of(object).~Value();
    PyTypeObject* type = Py_TYPE(object);
    type->tp_free(object);
    Py_DECREF(type);
  }

  static int traverse(PyObject* object, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(object));
    if constexpr (requires { &Value::traverse; }) return of(object).traverse(visit, arg);
    return 0;
  }

  static inline PyTypeObject* type_ = nullptr;
};

template <typename Pointee>
PyType_Slot type_slot(int number, Pointee* pointer) {
  return {number, reinterpret_cast<void*>(pointer)};
}

inline PyMethodDef fast_function(const char* name,
                                 PyObject* (*function)(PyObject*, PyObject* const*, Py_ssize_t)) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL, nullptr};
}

/// For a `traverse`.
template <typename... Refs>
int visit_each(visitproc visit, void* arg, const Refs&... references) {
  for (PyObject* each : {references.get()...}) Py_VISIT(each);
  return 0;
}

/// An interned string that is never freed.
inline PyObject* intern(const char* text) { return PyUnicode_InternFromString(text); }

}  // namespace dapdbg::cpython
