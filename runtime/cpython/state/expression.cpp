#include "runtime/cpython/state/expression.hpp"

namespace dapdbg::cpython {
namespace {

Ref unless_none(PyObject* object) { return object == Py_None ? Ref() : Ref::borrow(object); }

}  // namespace

std::optional<Expression> Expression::compile(const char* compiler, const std::string& source) {
  const Ref function = import_from("dapdbg._inspector.expressions", compiler);
  if (!function) return std::nullopt;
  const Ref compiled(PyObject_CallFunctionObjArgs(function.get(), from_text(source).get(),
                                                  PyEval_GetFrame(), nullptr));
  Expression expression;
  PyObject* general = nullptr;
  PyObject* direct = nullptr;
  PyObject* slots = nullptr;
  PyObject* tree = nullptr;
  if (!compiled || PyArg_ParseTuple(compiled.get(), "OOO!O", &general, &direct, &PyList_Type,
                                    &slots, &tree) == 0) {
    return std::nullopt;
  }
  for (Py_ssize_t each = 0; each < PyList_GET_SIZE(slots); ++each) {
    int index = 0;
    int is_cell = 0;
    if (PyArg_ParseTuple(PyList_GET_ITEM(slots, each), "ip", &index, &is_cell) == 0) {
      return std::nullopt;
    }
    expression.slots_.push_back({.index = index, .is_cell = is_cell != 0});
  }
  expression.general_ = Ref::borrow(general);
  if (!dapdbg_layouts.frames) return expression;
  expression.direct_ = unless_none(direct);
  if (tree != Py_None) {
    expression.predicate_ = Predicate::make(tree, PyFunction_GetGlobals(direct));
    if (!expression.predicate_) return std::nullopt;
  }
  return expression;
}

Ref Expression::evaluate() const {
  // One code object can run with several sets of globals, and a variable can be unbound.
  bool is_direct = direct_ && PyFunction_GetGlobals(direct_.get()) == PyEval_GetGlobals();
  const Ref values(PyTuple_New(static_cast<Py_ssize_t>(slots_.size())));
  if (!values) return {};
  for (std::size_t each = 0; is_direct && each < slots_.size(); ++each) {
    // With no GIL, only `PyCell_Get` keeps another thread from freeing a cell's value.
    PyObject* value = Slot{slots_[each].index}.read();
    const bool is_cell = slots_[each].is_cell && value != nullptr && PyCell_Check(value);
    value = is_cell ? PyCell_Get(value) : Py_XNewRef(value);
    PyTuple_SET_ITEM(values.get(), static_cast<Py_ssize_t>(each), value);
    is_direct = value != nullptr;
  }
  if (is_direct) return Ref(PyObject_Call(direct_.get(), values.get(), nullptr));
  return Ref(PyObject_CallOneArg(general_.get(), reinterpret_cast<PyObject*>(PyEval_GetFrame())));
}

}  // namespace dapdbg::cpython
