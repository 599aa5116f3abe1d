// The module `dapdbg._runtime`. runtime/python/dapdbg/_runtime.pyi documents it.

#include <pybind11/pybind11.h>
#include <unistd.h>

#include "protocol/framing/secrets.hpp"
#include "runtime/cpython/capi/recursion.hpp"
#include "runtime/cpython/capi/threads.hpp"
#include "runtime/cpython/crash/crash.hpp"
#include "runtime/cpython/hooks/backend.hpp"
#include "runtime/cpython/intercepts/bookmarks.hpp"
#include "runtime/cpython/intercepts/deliveries.hpp"
#include "runtime/cpython/intercepts/fetchers.hpp"
#include "runtime/cpython/intercepts/intercept.hpp"
#include "runtime/cpython/intercepts/journal_module.hpp"
#include "runtime/cpython/intercepts/patches.hpp"
#include "runtime/cpython/module/blocking.hpp"
#include "runtime/cpython/module/membership.hpp"
#include "runtime/cpython/profiler/profiler.hpp"
#include "runtime/cpython/state/code_info.hpp"
#include "runtime/cpython/state/config.hpp"
#include "runtime/cpython/state/exception_filters.hpp"
#include "runtime/cpython/state/gil_tasks.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/stops/mute.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/native/fatal_signals.hpp"
#include "runtime/os/keeper.hpp"

namespace py = pybind11;

namespace dapdbg::cpython {
namespace {

constexpr const char* kOnlyMain = "dapdbg debugs only the main interpreter";

/// CPython ends a thread that wants the GIL back during finalization by unwinding it, and
/// pybind11's frames would release objects on the way. Such a thread sleeps here instead.
class Backstop : Scoped {
 public:
  ~Backstop() {
    while (was_running_ && Py_IsInitialized() == 0) pause();
  }

 private:
  bool was_running_ = Py_IsInitialized() != 0;
};

/// One of these guards every function that can run Python code, and so let go of the GIL.
using Guarded = py::call_guard<Backstop>;
using Locked = py::call_guard<Exclusive, Backstop>;

std::string text(const py::str& string) { return to_text(string.ptr()); }

void set_layout(const py::str& package, const py::list& libraries, bool runs_command) {
  engine::Layout layout{to_path(package.ptr()), {}, runs_command};
  for (const py::handle folder : libraries) layout.libraries.push_back(to_path(folder.ptr()));
  hook_state().files.set_layout(std::move(layout));
}

void bind_session(py::module_& module) {
  module.def("set_layout", set_layout, Locked());
  module.def("is_joined", [] {
    const runtime::Connection* connection = session::connection();
    return connection != nullptr && connection->is_up();
  });
  module.def("adopts_orphans", os::adopts_orphans);
  module.def("has_client", session::has_client);
  module.def("is_observed", session::is_observed);
  module.def("set_post_mortems", config::set_post_mortems, Guarded());
  module.def("cancel_waits", membership::cancel_waits);
  module.def("output", [](const py::str& category, const py::str& words, const py::str& once) {
    session::send(link::Output{text(category), text(words), 0, text(once)});
  });
  module.def("warn", [](const py::str& words, const py::str& key) {
    session::send(link::Warning{text(words), text(key)});
  });
  module.def("note_alteration", [](const py::str& skipped, const py::str& failure_log) {
    session::send(link::Altered{text(skipped), to_path(failure_log.ptr())});
  });
  module.def("alterations", [] {
    runtime::Connection* connection = session::connection();
    return connection != nullptr ? connection->config()->alterations : 0;
  });
  module.def("notify", [](const py::str& name, const py::str& body) {
    session::send(link::Notice{text(name), text(body)});
  });
  module.def("refuse_breakpoint", [](std::int32_t id, const py::str& reason) {
    session::send(link::BreakpointRefused{id, text(reason)});
  });
  module.def("request_disconnect", [] { session::send(link::DisconnectRequest{}); });
  module.def("before_fork", gil_tasks::before_fork);
  module.def("after_fork_in_parent", gil_tasks::after_fork_in_parent);
  module.def("after_fork_in_child", membership::after_fork_in_child, Guarded());
  module.def("announce_exit", session::announce_exit);
  module.def("finish_profile", profiler::finish, Guarded());
  module.def("finish", membership::finish);
}

py::list list_threads() {
  struct Found {
    link::NativeThread id;
    unsigned long identifier;
    Ref frame;
  };
  std::vector<Found> found;
  for_each_thread([&](PyThreadState* state) {
    if (Ref frame{PyThreadState_GetFrame(state)}) {
      found.push_back({native_id(state), state->thread_id, std::move(frame)});
    }
  });
  py::list threads;
  for (const Found& each : found) threads.append(py::make_tuple(each.id, each.identifier));
  return threads;
}

py::list list_frames(link::NativeThread thread) {
  std::vector<Ref> found;
  for_each_thread([&](PyThreadState* state) {
    if (!found.empty() || !Ref(PyThreadState_GetFrame(state)) || native_id(state) != thread) return;
    for_each_frame(state, [&](PyFrameObject* frame) {
      found.push_back(Ref::borrow(frame));
      return true;
    });
  });
  py::list frames;
  for (const Ref& frame : found) frames.append(py::handle(frame.get()));
  return frames;
}

void start_thread(const py::object& function, bool runs_program_code) {
  // Not a `Ref`, which the thread would drop after it has let go of the GIL.
  PyObject* owned = Py_NewRef(function.ptr());
  const auto call = [owned] {
    Py_XDECREF(PyObject_CallNoArgs(owned));
    if (PyErr_ExceptionMatches(PyExc_Exception) != 0) {
      session::warn("A thread of dapdbg failed: " + describe_error(take_error()));
    }
    Py_DECREF(owned);
  };
  const os::Stack stack = runs_program_code ? os::Stack::kAnyCode : os::Stack::kOurPython;
  if (gil_tasks::run_as_daemon(call, stack)) return;
  Py_DECREF(owned);
  throw std::runtime_error(os::kNoThreadReason);
}

void bind_threads(py::module_& module) {
  module.def("start_thread", start_thread, py::arg("function"), py::kw_only(),
             py::arg("runs_program_code") = false);
  module.def("threads", list_threads, Locked());
  module.def("frames", list_frames, Locked());
  module.def("limit_recursion", limit_recursion);
  module.def(
      "expect_greenlets",
      [] {
        summary.has_greenlets = true;
        rearm();
      },
      Guarded());
  module.def("add_signal_stack", crash::prepare_thread);
  module.def("reinstall_crash_handlers", native::fatal_signals::watch_again);
  module.def("mute_thread", mute_thread);
  module.def("trace_this_thread", trace_this_thread);
  module.def("interrupt_thread", [](unsigned long identifier, const py::type& exception) {
    PyThreadState_SetAsyncExc(identifier, exception.ptr());
  });
}

const char* owner_of(const py::str& name) {
  switch (hook_state().files.owner(file_named(name.ptr()), hook_state().config())) {
    case engine::Owner::kUser:
      return "user";
    case engine::Owner::kLibrary:
      return "library";
    default:
      return "debugger";
  }
}

py::object source_path(const py::object& code_or_name) {
  PyObject* object = code_or_name.ptr();
  const engine::SourceFile& file = PyCode_Check(object)
                                       ? *info_of(reinterpret_cast<PyCodeObject*>(object)).file
                                       : file_named(py::str(code_or_name).ptr());
  const std::string& path = file.path_to_show();
  return py::reinterpret_steal<py::object>(
      PyUnicode_DecodeFSDefaultAndSize(path.data(), std::ssize(path)));
}

void map_source(const py::str& generated, const py::dict& origins) {
  engine::SourceFile& file = file_named(generated.ptr());
  for (const auto [line, entry] : origins) {
    const auto origin = entry.cast<py::tuple>();
    file.origins[line.cast<int>()] = {&file_named(origin[0].cast<py::str>().ptr()),
                                      origin[1].cast<int>(), origin[2].cast<bool>()};
  }
  rearm();
}

void move_all_lines(const py::list& codes) {
  for (const py::handle entry : codes) {
    const auto pair = entry.cast<py::tuple>();
    const py::object code = pair[0];
    if (!PyCode_Check(code.ptr())) throw py::type_error("expected a code object");
    LineMoves moves;
    for (const auto [now, was] : pair[1].cast<py::dict>()) moves[now.cast<int>()] = was.cast<int>();
    move_lines(reinterpret_cast<PyCodeObject*>(code.ptr()), std::move(moves));
  }
  rearm();
}

void spare_code(const py::list& prefixes) {
  std::vector<std::string> spared;
  for (const py::handle prefix : prefixes) spared.push_back(to_path(prefix.ptr()));
  hook_state().files.spare(std::move(spared));
}

void bind_code(py::module_& module) {
  module.def("spare_code", spare_code, Locked());
  module.def("source_path", source_path, Locked());
  module.def("owner_of", owner_of, Locked());
  module.def("bytes_of", [](const py::object& object) {
    const auto size = static_cast<std::size_t>(Py_TYPE(object.ptr())->tp_basicsize);
    const bool is_whole = Py_TYPE(object.ptr())->tp_itemsize == 0 && !PyUnicode_Check(object.ptr());
    return py::bytes(reinterpret_cast<char*>(object.ptr() + 1),
                     is_whole ? size - sizeof(PyObject) : 0);
  });
  module.def("map_source", map_source, Locked());
  module.def("move_lines", move_all_lines, Locked());
  module.def(
      "filter_matches",
      [](const py::str& filter, const py::object& exception) {
        return is_recorded(text(filter), exception.ptr()) ||
               filter_matches(text(filter), exception.ptr());
      },
      Locked());
  module.def(
      "client_filter_matches",
      [](const py::str& filter, const py::object& exception) {
        return filter_matches(text(filter), exception.ptr());
      },
      Locked());
  module.def("is_secret_name",
             [](const py::str& name) { return framing::is_secret_name(text(name)); });
#if PY_VERSION_HEX < 0x030D0000
  const auto slot_of = [](const py::object& frame, int index) -> PyObject*& {
    if (!PyFrame_Check(frame.ptr())) throw py::type_error("expected a frame");
    if (!dapdbg_layouts.frames) throw py::index_error("the frame cannot be read");
    int count = 0;
    PyObject** slots = dapdbg_slots(reinterpret_cast<PyFrameObject*>(frame.ptr()), &count);
    if (index < 0 || index >= count) throw py::index_error("the frame has no such variable");
    return slots[index];
  };
  module.def("read_slot", [=](const py::object& frame, int index, const py::object& unbound) {
    PyObject* value = slot_of(frame, index);
    return value != nullptr ? py::reinterpret_borrow<py::object>(value) : unbound;
  });
  module.def(
      "write_slot",
      [=](const py::object& frame, int index, const py::object& value) {
        Py_XDECREF(std::exchange(slot_of(frame, index), Py_NewRef(value.ptr())));
      },
      Guarded());
#endif
}

void bind(py::module_& module) {
  if (PyInterpreterState_Get() != PyInterpreterState_Main()) {
    throw py::import_error(kOnlyMain);
  }
  if (!find_loader()) throw py::error_already_set();
  Exclusive::reset();
  gil_tasks::reset();
  hook_state().backend = make_backend();
  if (!add_intercepts(module.ptr()) || !journal::add_to(module.ptr()) ||
      !fetchers::add_to(module.ptr()) || !deliveries::add_to(module.ptr()) ||
      PyModule_AddFunctions(module.ptr(), blocking_functions()) != 0 ||
      PyModule_AddFunctions(module.ptr(), patches::functions()) != 0) {
    throw py::error_already_set();
  }
  if (!bookmarks::add_to(module.ptr())) throw py::error_already_set();
  bind_session(module);
  bind_threads(module);
  bind_code(module);
}

}  // namespace
}  // namespace dapdbg::cpython

PYBIND11_MODULE(bindings, module, py::mod_gil_not_used()) { dapdbg::cpython::bind(module); }

/// Before 3.12, pybind11 would deadlock in a subinterpreter before it got as far as `bind`.
PyMODINIT_FUNC PyInit__runtime() {
  if (PyInterpreterState_Get() == PyInterpreterState_Main()) return PyInit_bindings();
  PyErr_SetString(PyExc_ImportError, dapdbg::cpython::kOnlyMain);
  return nullptr;
}
