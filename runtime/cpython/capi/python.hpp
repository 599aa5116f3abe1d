#pragma once

#include <Python.h>
#include <frameobject.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

/// Owners for Python's resources, and the differences between its versions that the public API can
/// bridge. Those that need private layouts are in internals.c.
///
/// runtime/cpython is compiled without exceptions. At exit, CPython ends a thread that asks for the
/// GIL by unwinding it, and no destructor may then touch an object without the GIL.
namespace dapdbg::cpython {

#define DAPDBG_HAS_MONITORING (PY_VERSION_HEX >= 0x030C0000)

#ifdef Py_GIL_DISABLED
inline constexpr bool kFreeThreaded = true;
#else
inline constexpr bool kFreeThreaded = false;
#endif

/// An owned reference, or none.
class Ref {
 public:
  Ref() = default;
  /// Takes over a new reference.
  template <typename Object>
  explicit Ref(Object* owned) : object_(reinterpret_cast<PyObject*>(owned)) {}
  template <typename Object>
  static Ref borrow(Object* object) {
    return Ref(Py_XNewRef(reinterpret_cast<PyObject*>(object)));
  }

  Ref(const Ref& other) : object_(Py_XNewRef(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  explicit operator bool() const { return object_ != nullptr; }
  [[nodiscard]] PyObject* get() const { return object_; }
  [[nodiscard]] PyObject* or_none() const { return object_ != nullptr ? object_ : Py_None; }
  [[nodiscard]] PyFrameObject* frame() const { return reinterpret_cast<PyFrameObject*>(object_); }
  [[nodiscard]] PyCodeObject* code() const { return reinterpret_cast<PyCodeObject*>(object_); }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_ = nullptr;
};

/// A base for the guards below.
struct Scoped {
  Scoped() = default;
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
};

/// Guards the runtime's state as the GIL does, also where there is none. Like the GIL, it is let go
/// whenever the thread blocks or runs Python, so state may change across any such call.
class [[maybe_unused]] Exclusive : Scoped {
#ifdef Py_GIL_DISABLED
 public:
  Exclusive() { PyCriticalSection_Begin(&section_, lock_); }
  ~Exclusive() { PyCriticalSection_End(&section_); }
  /// Makes the lock: at import, and in a forked child, where another thread may have held it.
  /// Only the object's mutex is used, so this needs no interpreter.
  static void reset() { lock_ = new PyObject{}; }

 private:
  static inline PyObject* lock_ = nullptr;
  PyCriticalSection section_{};
#else
 public:
  static void reset() {}
#endif
};

class WithoutGil : Scoped {
 public:
  ~WithoutGil() { PyEval_RestoreThread(state_); }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Sets aside the exception in flight. Any error of ours in the meantime is dropped.
class SavedError : Scoped {
 public:
  SavedError() { PyErr_Fetch(&type_, &value_, &traceback_); }
  ~SavedError() { PyErr_Restore(type_, value_, traceback_); }

 private:
  PyObject* type_ = nullptr;
  PyObject* value_ = nullptr;
  PyObject* traceback_ = nullptr;
};

/// Marks code that runs on the debugger's behalf: no tracer, profiler or breakpoint sees it, and it
/// has room to run even when the program is at its recursion limit.
class SuppressTracing : Scoped {
 public:
  SuppressTracing();
  ~SuppressTracing();

 private:
  PyThreadState* state_ = PyThreadState_Get();
};

/// Clears the exception in flight and returns it, with its traceback attached.
Ref take_error();
void raise_error(const Ref& exception);
/// `Type: message`.
std::string describe_error(const Ref& exception);

/// The value of an exact `int` of one digit, which is 30 bits, read with no call.
inline std::optional<Py_ssize_t> small_int(PyObject* object) {
  if (!PyLong_CheckExact(object)) return std::nullopt;
  auto* number = reinterpret_cast<PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
  if (PyUnstable_Long_IsCompact(number) != 0) return PyUnstable_Long_CompactValue(number);
#else
  const Py_ssize_t size = Py_SIZE(object);
  if (size == 0) return 0;
  if (size == 1 || size == -1) return size * static_cast<Py_ssize_t>(number->ob_digit[0]);
#endif
  return std::nullopt;
}

/// The start of a static type, whose instances cost no reference to it.
PyTypeObject blank_type(const char* name, Py_ssize_t size);

std::string bytes_in(PyObject* bytes);
/// As UTF-8, with lone surrogates escaped.
std::string to_text(PyObject* string);
/// As the file system spells it.
std::string to_path(PyObject* string);
Ref from_text(std::string_view text);

/// Keeps `dapdbg._loader.load`, which the program can then not take away. Sets an error if false.
bool find_loader();
/// `module.name` of one of our Python modules, which is imported on first use.
Ref import_from(const char* module, const char* name);
Ref attribute(PyObject* object, const char* name);

/// The byte offset of the instruction that a frame is at.
int offset_of(PyFrameObject* frame);
/// A code object's instructions as the compiler wrote them, neither specialized nor instrumented.
Ref instructions_of(PyCodeObject* code);
std::string qualified_name_of(PyCodeObject* code);
bool is_named(PyCodeObject* code, const char* name);

}  // namespace dapdbg::cpython
