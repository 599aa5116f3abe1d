#include "runtime/cpython/hooks/tracing/trace_slot.hpp"

#include <algorithm>
#include <array>

namespace dapdbg::cpython::trace_slot {
namespace {

Handler on_event = nullptr;

/// A process has few distinct C trace functions. Each gets a wrapper of its own, so the slot alone
/// tells which function was there, and no state is kept for a thread. The first stands for none.
constexpr std::size_t kWrappers = 8;
std::array<Py_tracefunc, kWrappers> wrapped{};

template <std::size_t kIndex>
int wrapper(PyObject* object, PyFrameObject* frame, int what, PyObject* argument) {
  if constexpr (kIndex != 0) {
    const int failed = wrapped[kIndex](object, frame, what, argument);
    set_traced(PyThreadState_Get(), true);  // It may have replaced or removed itself.
    if (failed != 0) return failed;
  }
  return on_event(frame, what, argument);
}

template <std::size_t... kIndex>
constexpr auto make_wrappers(std::index_sequence<kIndex...> /*indices*/) {
  return std::array<Py_tracefunc, kWrappers>{wrapper<kIndex>...};
}
constexpr auto kWrapperAt = make_wrappers(std::make_index_sequence<kWrappers>{});

Py_tracefunc wrap(Py_tracefunc own) {
  for (std::size_t index = 0; index < kWrappers; ++index) {
    if (index > 0 && wrapped[index] == nullptr) wrapped[index] = own;
    if (wrapped[index] == own) return kWrapperAt[index];
  }
  return own;
}

Py_tracefunc unwrap(Py_tracefunc ours) {
  return wrapped[static_cast<std::size_t>(std::ranges::find(kWrapperAt, ours) -
                                          kWrapperAt.begin())];
}

PyCFunction real_settrace = nullptr;

PyObject* settrace(PyObject* module, PyObject* function) {
  PyThreadState* state = PyThreadState_Get();
  const bool was_traced = is_traced(state);
  PyObject* result = real_settrace(module, function);
  if (was_traced) set_traced(state, true);
  return result;
}

}  // namespace

void set_handler(Handler handler) { on_event = handler; }

bool detail::is_ours(Py_tracefunc function) {
  return std::ranges::find(kWrapperAt, function) != kWrapperAt.end();
}

bool has_own_tracer(const PyThreadState* state) {
  return state->c_tracefunc != nullptr && state->c_tracefunc != kWrapperAt[0];
}

void set_traced(PyThreadState* state, bool traced) {
  if (traced == is_traced(state)) return;
  state->c_tracefunc = traced ? wrap(state->c_tracefunc) : unwrap(state->c_tracefunc);
  // Inside a trace function CPython works this out itself, on the way out.
  constexpr int kOn = PY_VERSION_HEX >= 0x030B0000 ? 255 : 1;
  const bool has_hook = state->c_tracefunc != nullptr || state->c_profilefunc != nullptr;
  state->cframe->use_tracing = has_hook && state->tracing == 0 ? kOn : 0;
}

void survive_settrace() {
  // The function object stays the same, so this also reaches `from sys import settrace`.
  PyObject* function = PySys_GetObject("settrace");
  if (real_settrace != nullptr || function == nullptr || !PyCFunction_Check(function) ||
      PyCFunction_GET_FLAGS(function) != METH_O) {
    return;
  }
  auto* builtin = reinterpret_cast<PyCFunctionObject*>(function);
  static PyMethodDef definition = *builtin->m_ml;
  real_settrace = std::exchange(definition.ml_meth, settrace);
  builtin->m_ml = &definition;
}

}  // namespace dapdbg::cpython::trace_slot
