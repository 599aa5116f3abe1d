#pragma once

#include "runtime/cpython/capi/native_type.hpp"

#include <array>
#include <span>

#include "runtime/cpython/intercepts/arguments.hpp"

namespace dapdbg::cpython {

/// What runtime/python/dapdbg/_runtime.pyi describes. It is native so that it adds no frame to a
/// traceback, and no level to a warning's `stacklevel`.
struct Intercept {
  enum Hook : std::uint8_t {
    kPrepare,
    kBefore,
    kInstead,
    kRepeat,
    kAfter,
    kConvert,
    kFailed,
    kRecover,
    kRetry,
    kHookCount
  };

  vectorcallfunc vectorcall = nullptr;
  Ref function;
  Ref on_error;
  Ref parameters;  ///< A tuple of names, or null.
  Ref meter;       ///< A `Meter`, a hook that chooses one, or null.
  Ref around;      ///< A `NativeHook`, or null.
  std::array<Ref, kHookCount> hooks;
  /// It has no hook for a call that succeeds, so such a call runs no Python code of ours.
  bool is_quiet = true;

  int traverse(visitproc visit, void* arg) const;
};

/// One call of a function, on its way through an `Intercept`.
struct Call {
  const Intercept& intercept;
  std::span<PyObject* const> inner;  ///< More `Intercept`s on the function, the first outermost.
  PyObject* function;
  vectorcallfunc call_function;

  // Each of these returns a new reference, or null with an error set, and ends in the next.

  /// Runs the `NativeHook`.
  [[nodiscard]] PyObject* run(const Arguments& arguments) const;
  /// Enters the call in the journal, and runs the hooks that are in Python.
  [[nodiscard]] PyObject* proceed(const Arguments& arguments) const;
  /// Goes on to the next `Intercept`, or to the function.
  [[nodiscard]] PyObject* pass_on(const Arguments& arguments) const;

  /// Calls Python code of ours as a hook. A fault in it goes to `on_error`, and gives None. Null is
  /// for what is the program's own: Ctrl-C, a signal handler's exception, or a replay.
  Ref ask(PyObject* hook, std::initializer_list<PyObject*> arguments,
          bool* has_failed = nullptr) const;
};

/// C++ around an `Intercept`'s call, for what happens so often that a hook in Python would show.
struct NativeHook {
  PyObject* (*run)(const NativeHook& self, const Call& call, const Arguments& arguments) = nullptr;
  Ref data;  ///< A tuple: what the hook was made with.

  [[nodiscard]] PyObject* operator[](Py_ssize_t at) const {
    return PyTuple_GET_ITEM(data.get(), at);
  }
  int traverse(visitproc visit, void* arg) const { return visit_each(visit, arg, data); }
};

/// Calls an `Intercept` itself.
PyObject* call_intercept(PyObject* intercept, const Arguments& arguments);

/// Adds `Intercept`, `NativeHook` and the functions that go with them. Sets an error if false.
bool add_intercepts(PyObject* module);

}  // namespace dapdbg::cpython
