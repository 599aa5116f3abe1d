#include "runtime/cpython/state/exception_filters.hpp"

#include "protocol/framing/text.hpp"
#include "runtime/cpython/state/code_info.hpp"
#include "runtime/cpython/state/post_mortems.hpp"

namespace dapdbg::cpython {
namespace {

bool is_control_flow(PyObject* exception) {
  for (PyObject* type : {PyExc_StopIteration, PyExc_StopAsyncIteration, PyExc_GeneratorExit,
                         PyExc_SystemExit, PyExc_KeyboardInterrupt}) {
    if (PyErr_GivenExceptionMatches(exception, type) != 0) return true;
  }
  return false;
}

/// `json.JSONDecodeError` names `json.decoder.JSONDecodeError`, as packages re-export their types.
bool names_type(std::string_view wanted, PyTypeObject* type) {
  const std::size_t dot = wanted.rfind('.');
  const std::string_view name = type->tp_name;
  if (name.substr(name.rfind('.') + 1) != wanted.substr(dot + 1)) return false;
  if (dot == std::string_view::npos) return true;
  const Ref module = attribute(reinterpret_cast<PyObject*>(type), "__module__");
  const std::string_view package = wanted.substr(0, wanted.find('.'));
  return module && (to_text(module.get()) + ".").starts_with(std::string(package) + ".");
}

bool is_instance(PyObject* exception, std::string_view wanted) {
  const Ref bases = Ref::borrow(Py_TYPE(exception)->tp_mro);
  for (Py_ssize_t each = 0; each < PyTuple_GET_SIZE(bases.get()); ++each) {
    if (names_type(wanted, reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(bases.get(), each)))) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool filter_matches(std::string_view filter, PyObject* exception) {
  const auto table = hook_state().table;
  const link::ExceptionFilter* found = table->filter(filter);
  if (found == nullptr) return false;

  const SavedError saved;
  bool lists_types = false;
  bool is_listed = false;
  for (std::string_view name : framing::split(found->condition, ',')) {
    name = framing::trim(name);
    if (name.starts_with('!')) {
      if (is_instance(exception, framing::trim(name.substr(1)))) return false;
    } else if (!name.empty()) {
      lists_types = true;
      is_listed = is_listed || (is_control_flow(exception) ? names_type(name, Py_TYPE(exception))
                                                           : is_instance(exception, name));
    }
  }
  return lists_types ? is_listed : !is_control_flow(exception);
}

bool is_recorded(std::string_view filter, PyObject* exception) {
  const bool is_recording = hook_state().config().recording;
  const bool is_wanted = filter == "worker" ? is_recording || are_post_mortems_wanted
                                            : is_recording && filter == "uncaught";
  return is_wanted && !is_control_flow(exception);
}

bool has_left_user_code_before(PyObject* exception) {
  const Ref traceback(PyException_GetTraceback(exception));
  const auto* entry = reinterpret_cast<PyTracebackObject*>(traceback.get());
  while (entry != nullptr && (entry = entry->tb_next) != nullptr) {
    if (info_of(entry->tb_frame).is_user()) return true;
  }
  return false;
}

}  // namespace dapdbg::cpython
