#pragma once

#include "runtime/cpython/capi/python.hpp"

namespace dapdbg::cpython {

/// Whether a signal handler raised the exception in flight. CPython runs handlers inside whatever
/// code the main thread is in, ours included, and such an exception belongs to the program.
inline bool is_from_signal_handler() {
  const Ref exception = take_error();
  if (!exception) return false;
  const Ref test = import_from("dapdbg._base.frames", "is_from_signal_handler");
  const Ref verdict(test ? PyObject_CallOneArg(test.get(), exception.get()) : nullptr);
  raise_error(exception);
  return verdict.get() == Py_True;
}

}  // namespace dapdbg::cpython
