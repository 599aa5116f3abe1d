// The Python types. call.cpp has what a call does.

#include "runtime/cpython/intercepts/intercept.hpp"

#include <algorithm>

namespace dapdbg::cpython {
namespace intercepts {
namespace {

using Type = NativeType<Intercept>;

Ref unless_none(PyObject* object) { return object == Py_None ? Ref() : Ref::borrow(object); }

PyObject* vectorcall(PyObject* object, PyObject* const* values, std::size_t count,
                     PyObject* names) {
  return call_intercept(object, {values, count, names});
}

PyObject* create(PyTypeObject* /*type*/, PyObject* arguments, PyObject* keywords) {
  static std::array<const char*, Intercept::kHookCount + 6> names{
      "function", "on_error", "parameters", "prepare", "before", "instead", "repeat", "after",
      "convert",  "failed",   "recover",    "retry",   "meter",  "around",  nullptr};
  PyObject* function = nullptr;
  PyObject* on_error = nullptr;
  PyObject* parameters = nullptr;
  PyObject* meter = nullptr;
  PyObject* around = nullptr;
  std::array<PyObject*, Intercept::kHookCount> hooks{};
  const bool is_parsed = std::apply(
      [&](auto&... hook) {
        return PyArg_ParseTupleAndKeywords(arguments, keywords, "OO|O!$OOOOOOOOOOO!",
                                           const_cast<char**>(names.data()), &function, &on_error,
                                           &PyTuple_Type, &parameters, &hook..., &meter,
                                           NativeType<NativeHook>::type(), &around) != 0;
      },
      hooks);
  if (!is_parsed) return nullptr;
  Intercept self{
      vectorcall,         Ref::borrow(function), Ref::borrow(on_error), Ref::borrow(parameters),
      unless_none(meter), Ref::borrow(around)};
  std::ranges::transform(hooks, self.hooks.begin(), unless_none);
  self.is_quiet = std::none_of(self.hooks.begin(), self.hooks.begin() + Intercept::kFailed,
                               [](const Ref& hook) { return static_cast<bool>(hook); });
  return Type::make(std::move(self));
}

PyObject* get_attribute(PyObject* object, PyObject* name) {
  PyObject* function = Type::of(object).function.get();
  if (PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0) return Py_NewRef(function);
  // Pickled and copied as the function itself, which is the only item of a tuple.
  if (PyUnicode_CompareWithASCIIString(name, "__reduce_ex__") == 0) {
    static PyMethodDef reduce{"__reduce_ex__",
                              [](PyObject* held, PyObject*) -> PyObject* {
                                const Ref module(PyImport_ImportModule("_operator"));
                                if (!module) return nullptr;
                                const Ref getitem = attribute(module.get(), "getitem");
                                return Py_BuildValue("O((O)i)", getitem.get(), held, 0);
                              },
                              METH_O, nullptr};
    return PyCFunction_New(&reduce, function);
  }
  return PyObject_GetAttr(function, name);
}

int set_attribute(PyObject* object, PyObject* name, PyObject* value) {
  return PyObject_SetAttr(Type::of(object).function.get(), name, value);
}

PyObject* represent(PyObject* object) { return PyObject_Repr(Type::of(object).function.get()); }

PyObject* with_function(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  const Intercept* model = count == 2 ? Type::find(arguments[0]) : nullptr;
  if (model == nullptr)
    return PyErr_Format(PyExc_TypeError, "expected an Intercept and a function");
  Intercept copy = *model;
  copy.function = Ref::borrow(arguments[1]);
  return Type::make(std::move(copy));
}

PyObject* call_first(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  if (count == 0) return PyErr_Format(PyExc_TypeError, "expected a function");
  return PyObject_Vectorcall(arguments[0], arguments + 1, static_cast<size_t>(count - 1), nullptr);
}

PyObject* unless_zero(PyObject* /*module*/, PyObject* arguments) {
  const auto run = [](const NativeHook& self, const Call& call, const Arguments& given) {
    if (given.count() == 0) return call.proceed(given);
    const Ref field(PyObject_GetAttr(given.values[0], self[0]));
    if (!field) PyErr_Clear();
    const bool is_unset = field && small_int(field.get()) == 0;
    return is_unset ? call.pass_on(given) : call.proceed(given);
  };
  if (PyObject* name = nullptr; PyArg_ParseTuple(arguments, "U", &name) == 0) return nullptr;
  return NativeType<NativeHook>::make({run, Ref::borrow(arguments)});
}

}  // namespace
}  // namespace intercepts

int Intercept::traverse(visitproc visit, void* arg) const {
  for (const Ref& hook : hooks) Py_VISIT(hook.get());
  return visit_each(visit, arg, function, on_error, meter, around);
}

bool add_intercepts(PyObject* module) {
  using namespace intercepts;  // NOLINT(*-using-namespace)
  static std::array members{
      Type::member("__vectorcalloffset__", T_PYSSIZET, offsetof(Intercept, vectorcall), READONLY),
      PyMemberDef{}};
  static std::array functions{
      fast_function("call", call_first), fast_function("with_function", with_function),
      PyMethodDef{"unless_zero", unless_zero, METH_VARARGS, nullptr}, PyMethodDef{}};
  return NativeType<NativeHook>::add_to(module, "dapdbg._runtime.NativeHook", {}) &&
         Type::add_to(
             module, "dapdbg._runtime.Intercept",
             {type_slot(Py_tp_new, create), type_slot(Py_tp_call, PyVectorcall_Call),
              type_slot(Py_tp_members, members.data()), type_slot(Py_tp_getattro, get_attribute),
              type_slot(Py_tp_setattro, set_attribute), type_slot(Py_tp_repr, represent)},
             Py_TPFLAGS_HAVE_VECTORCALL) &&
         PyModule_AddFunctions(module, functions.data()) == 0;
}

}  // namespace dapdbg::cpython
