#include "runtime/cpython/blocking.hpp"

#include <array>

#include "runtime/cpython/park.hpp"
#include "runtime/cpython/session.hpp"

namespace dapdbg::cpython {
namespace {

PyObject* none_if(bool succeeded) { return succeeded ? Py_NewRef(Py_None) : nullptr; }

PyObject* stop(link::Stopped stopped, PyObject* frame, PyObject* exception) {
  const Exclusive exclusive;
  auto* live = PyFrame_Check(frame) ? reinterpret_cast<PyFrameObject*>(frame) : nullptr;
  return none_if(park(std::move(stopped), live, exception));
}

PyObject* stop_here(PyObject* /*module*/, PyObject* frame) {
  link::Stopped stopped;
  stopped.reason = link::StopReason::kCall;
  return stop(std::move(stopped), frame, nullptr);
}

PyObject* stop_on_exception(PyObject* /*module*/, PyObject* arguments) {
  const char* filter = nullptr;
  PyObject* exception = nullptr;
  PyObject* frame = nullptr;
  PyObject* text = nullptr;
  if (PyArg_ParseTuple(arguments, "sO!O|U", &filter, PyExc_BaseException, &exception, &frame,
                       &text) == 0) {
    return nullptr;
  }
  link::Stopped stopped;
  stopped.reason = link::StopReason::kException;
  stopped.filter = filter;
  if (text != nullptr) stopped.text = to_text(text);
  return stop(std::move(stopped), frame, exception);
}

PyObject* wait_for_client(PyObject* /*module*/, PyObject* is_entry) {
  return none_if(session::wait_for_client(is_entry == Py_True));
}

}  // namespace

PyMethodDef* blocking_functions() {
  static std::array definitions{
      PyMethodDef{"stop_here", stop_here, METH_O, nullptr},
      PyMethodDef{"stop_on_exception", stop_on_exception, METH_VARARGS, nullptr},
      PyMethodDef{"wait_for_client", wait_for_client, METH_O, nullptr}, PyMethodDef{}};
  return definitions.data();
}

}  // namespace dapdbg::cpython
