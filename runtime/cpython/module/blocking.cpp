#include "runtime/cpython/module/blocking.hpp"

#include <array>
#include <cerrno>

#include "runtime/cpython/capi/convert.hpp"
#include "runtime/cpython/module/membership.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/state/stepping.hpp"
#include "runtime/cpython/stops/park.hpp"
#include "runtime/cpython/stops/replay.hpp"
#include "runtime/os/files.hpp"
#include "runtime/os/keeper.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython {
namespace {

PyObject* none_if(bool succeeded) { return succeeded ? Py_NewRef(Py_None) : nullptr; }

PyObject* stop(link::Stopped stopped, PyObject* frame, PyObject* exception) {
  if (replay::pending() != nullptr) Py_RETURN_NONE;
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
  PyObject* advice = nullptr;
  PyObject* identity = nullptr;
  PyObject* original = nullptr;
  int for_client = 0;
  PyObject* facts = nullptr;
  if (PyArg_ParseTuple(arguments, "sO!OUUUUpU", &filter, PyExc_BaseException, &exception, &frame,
                       &text, &advice, &identity, &original, &for_client, &facts) == 0) {
    return nullptr;
  }
  link::Stopped stopped;
  stopped.reason = link::StopReason::kException;
  stopped.filter = filter;
  stopped.text = to_text(text);
  stopped.advice = to_text(advice);
  stopped.identity = to_text(identity);
  stopped.original = to_text(original);
  stopped.for_client = for_client != 0;
  stopped.facts = to_text(facts);
  return stop(std::move(stopped), frame, exception);
}

PyObject* stop_soon(PyObject* /*module*/, PyObject* arguments) {
  link::Stopped stopped{.reason = link::StopReason::kException};
  const char* filter = nullptr;
  PyObject* text = nullptr;
  if (PyArg_ParseTuple(arguments, "isU", &stopped.thread, &filter, &text) == 0) return nullptr;
  stopped.filter = filter;
  stopped.text = to_text(text);
  const Exclusive exclusive;
  return Py_NewRef(stepping::stop_soon(std::move(stopped)) ? Py_True : Py_False);
}

PyObject* step_into_next_call(PyObject* /*module*/, PyObject* /*nothing*/) {
  const Exclusive exclusive;
  stepping::stop_soon({.thread = os::this_thread(), .reason = link::StopReason::kStep});
  Py_RETURN_NONE;
}

PyObject* leave_stop(PyObject* /*module*/, PyObject* /*nothing*/) {
  end_stop();
  Py_RETURN_NONE;
}

PyObject* cancel_stop_soon(PyObject* /*module*/, PyObject* /*nothing*/) {
  const Exclusive exclusive;
  const std::shared_ptr<Step> step = stepping::current();
  if (!step || !step->purpose) Py_RETURN_FALSE;
  stepping::take();
  rearm();
  Py_RETURN_TRUE;
}

PyObject* end_step(PyObject* /*module*/, PyObject* /*nothing*/) {
  const Exclusive exclusive;
  if (stepping::take()) {
    rearm();
    session::send(link::Running{os::this_thread()});
  }
  Py_RETURN_NONE;
}

PyObject* count_stops(PyObject* /*module*/, PyObject* /*nothing*/) {
  const Exclusive exclusive;
  return PyLong_FromLongLong(stop_count());
}

PyObject* join_session(PyObject* /*module*/, PyObject* arguments) {
  PyObject* address = nullptr;
  PyObject* token = nullptr;
  PyObject* host = nullptr;
  PyObject* program = nullptr;
  PyObject* folder = nullptr;
  PyObject* on_config = nullptr;
  if (PyArg_ParseTuple(arguments, "UUUUUO", &address, &token, &host, &program, &folder,
                       &on_config) == 0) {
    return nullptr;
  }
  const link::Hello hello{.token = to_text(token),
                          .host = to_text(host),
                          .program = to_text(program),
                          .folder = to_text(folder)};
  const std::string error = membership::join(to_text(address), hello, Ref::borrow(on_config));
  if (!error.empty() && PyErr_Occurred() == nullptr) {
    PyErr_SetObject(PyExc_ConnectionError, from_text(error).get());
  }
  return none_if(PyErr_Occurred() == nullptr);
}

PyObject* wait_for_client(PyObject* /*module*/, PyObject* is_entry) {
  return none_if(membership::wait_for_client(is_entry == Py_True));
}

PyObject* read_file(PyObject* /*module*/, PyObject* path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path, static_cast<void*>(&encoded)) == 0) return nullptr;
  const std::string name = bytes_in(Ref(encoded).get());
  std::optional<std::string> contents;
  {
    const WithoutGil unlocked;  // Taking the GIL back keeps `errno`.
    contents = os::read_file(name);
  }
  if (!contents) return PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, path);
  return PyBytes_FromStringAndSize(contents->data(), std::ssize(*contents));
}

bool read_paths(PyObject* list, std::vector<std::string>& paths) {
  if (!PyList_Check(list)) return false;
  for (Py_ssize_t each = 0; each < PyList_GET_SIZE(list); ++each) {
    paths.push_back(to_path(PyList_GET_ITEM(list, each)));
  }
  return true;
}

PyObject* spawn_under_keeper(PyObject* /*module*/, PyObject* arguments) {
  PyObject* words = nullptr;
  PyObject* variables = nullptr;
  PyObject* descriptors = nullptr;
  if (PyArg_ParseTuple(arguments, "OOO", &words, &variables, &descriptors) == 0) return nullptr;
  os::Command command;
  if (!read_paths(words, command.arguments) || !read_paths(variables, command.environment) ||
      !from_python(descriptors, command.descriptors) || command.arguments.empty()) {
    return PyErr_Format(PyExc_TypeError, "expected two lists of strings, and one of descriptors");
  }
  errno = os::spawn_under_keeper(std::move(command));
  return errno == 0 ? Py_NewRef(Py_None) : PyErr_SetFromErrno(PyExc_OSError);
}

}  // namespace

PyMethodDef* blocking_functions() {
  static std::array definitions{
      PyMethodDef{"stop_here", stop_here, METH_O, nullptr},
      PyMethodDef{"stop_on_exception", stop_on_exception, METH_VARARGS, nullptr},
      PyMethodDef{"stop_soon", stop_soon, METH_VARARGS, nullptr},
      PyMethodDef{"step_into_next_call", step_into_next_call, METH_NOARGS, nullptr},
      PyMethodDef{"end_stop", leave_stop, METH_NOARGS, nullptr},
      PyMethodDef{"cancel_stop_soon", cancel_stop_soon, METH_NOARGS, nullptr},
      PyMethodDef{"end_step", end_step, METH_NOARGS, nullptr},
      PyMethodDef{"stop_count", count_stops, METH_NOARGS, nullptr},
      PyMethodDef{"join", join_session, METH_VARARGS, nullptr},
      PyMethodDef{"wait_for_client", wait_for_client, METH_O, nullptr},
      PyMethodDef{"read_file", read_file, METH_O, nullptr},
      PyMethodDef{"spawn_under_keeper", spawn_under_keeper, METH_VARARGS, nullptr},
      PyMethodDef{}};
  return definitions.data();
}

}  // namespace dapdbg::cpython
