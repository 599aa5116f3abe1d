#include "runtime/cpython/capi/recursion.hpp"

namespace dapdbg::cpython {
namespace {

int remaining_calls(const PyThreadState* state) {
#if PY_VERSION_HEX >= 0x030C0000
  return state->py_recursion_remaining;
#elif PY_VERSION_HEX >= 0x030B0000
  return state->recursion_remaining;
#else
  return Py_GetRecursionLimit() - state->recursion_depth;
#endif
}

}  // namespace

void allow_more_recursion(PyThreadState* state, int calls) {
#if PY_VERSION_HEX >= 0x030C0000
  state->py_recursion_remaining += calls;
#elif PY_VERSION_HEX >= 0x030B0000
  state->recursion_remaining += calls;
#else
  state->recursion_depth -= calls;
#endif
}

void limit_recursion(int calls) {
  PyThreadState* state = PyThreadState_Get();
  const int remaining = remaining_calls(state);
  if (remaining > calls) allow_more_recursion(state, calls - remaining);
}

}  // namespace dapdbg::cpython
