#include "runtime/cpython/module/intercept.hpp"

#include <array>

#include "runtime/cpython/capi/signals.hpp"
#include "runtime/cpython/stops/replay.hpp"
#include "runtime/engine/journal.hpp"

namespace dapdbg::cpython {
namespace {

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

struct Intercept {
  PyObject_HEAD PyObject* function;
  PyObject* on_error;
  PyObject* parameters;                     ///< A tuple of names, or null.
  std::array<PyObject*, kHookCount> hooks;  ///< Null where there is none.
  PyObject* journal;                        ///< A memoryview of an `engine::Journal`, or null.
  engine::Journal::Stage stage;
};

PyTypeObject* intercept_type = nullptr;

Intercept& self_of(PyObject* object) { return *reinterpret_cast<Intercept*>(object); }

/// One call of a function, with the hooks of one `Intercept` around it.
class HookedCall : Scoped {
 public:
  HookedCall(std::span<const Ref> intercepts, ternaryfunc call, PyObject* function,
             PyObject* arguments, PyObject* keywords)
      : self_(self_of(intercepts.front().get())),
        inner_(intercepts.subspan(1)),
        call_(call),
        function_(function),
        given_{Ref::borrow(arguments), Ref::borrow(keywords)},
        seen_(given_) {}

  Ref run() {
    // By the time that the interpreter is finalized, a hook's module may have been emptied.
    if (Py_IsInitialized() == 0 || !bind_parameters()) return call_function();
    const Ref prepared = call_hook(kPrepare);
    if (!prepared) return {};
    take_arguments(prepared);
    // A call that a `finally` makes on the way to a replay is not the one to repeat.
    const bool can_replay = self_.hooks[kRetry] != nullptr && replay::pending() == nullptr;
    for (;;) {
      Ref result = attempt();
      const Ref request = Ref::borrow(can_replay ? replay::pending() : nullptr);
      if (!request) return result;
      PyErr_Clear();
      has_failed_ = false;
      const Ref revised = call_hook(kRetry, request.get());
      if (revised && !take_arguments(revised)) {
        raise_error(request);  // It is meant for a call further out.
        return {};
      }
      replay::arrive();
      if (!revised) return {};
    }
  }

 private:
  struct Arguments {
    Ref positional;
    Ref keywords;
  };

  /// Lets the hooks find the declared parameters by position, however they were passed. If one is
  /// missing, the mistake is the caller's, and the function reports it.
  bool bind_parameters() {
    const Py_ssize_t count = PyTuple_GET_SIZE(given_.positional.get());
    if (self_.parameters == nullptr || PyTuple_GET_SIZE(self_.parameters) <= count) return true;
    if (!given_.keywords) return false;
    const Ref positional(PySequence_List(given_.positional.get()));
    const Ref keywords(PyDict_Copy(given_.keywords.get()));
    bool is_bound = positional && keywords;
    for (Py_ssize_t at = count; is_bound && at < PyTuple_GET_SIZE(self_.parameters); ++at) {
      PyObject* name = PyTuple_GET_ITEM(self_.parameters, at);
      PyObject* value = PyDict_GetItem(keywords.get(), name);
      is_bound = value != nullptr && PyList_Append(positional.get(), value) == 0 &&
                 PyDict_DelItem(keywords.get(), name) == 0;
    }
    seen_ = {Ref(is_bound ? PyList_AsTuple(positional.get()) : nullptr), keywords};
    PyErr_Clear();
    return static_cast<bool>(seen_.positional);
  }

  bool take_arguments(const Ref& returned) {
    if (!PyTuple_Check(returned.get())) return false;
    seen_.positional = returned;
    given_ = seen_;
    return true;
  }

  Ref call_function() {
    return call_with_hooks(inner_, call_, function_, given_.positional.get(),
                           given_.keywords.get());
  }

  Ref attempt() {
    for (;;) {
      if (self_.journal != nullptr) enter_in_journal();
      if (!call_hook(kBefore)) return {};
      Ref result = call_hook(kInstead, nullptr, Py_NotImplemented);
      if (result.get() != Py_NotImplemented) return result;
      result = call_function();
      if (!result) return report_failure();
      const Ref again = call_hook(kRepeat, result.get());
      if (!again) return {};
      if (take_arguments(again)) continue;
      if (!call_hook(kAfter, result.get())) return {};
      Ref converted = call_hook(kConvert, result.get());
      return converted.get() == Py_None ? result : converted;
    }
  }

  Ref report_failure() {
    if (self_.hooks[kFailed] == nullptr) return {};
    const Ref exception = take_error();
    if (!call_hook(kFailed, exception.get())) return {};
    Ref result = call_hook(kRecover, exception.get(), Py_NotImplemented);
    if (result.get() != Py_NotImplemented) return result;
    raise_error(exception);
    return {};
  }

  void enter_in_journal() {
    PyObject* arguments = seen_.positional.get();
    const auto index =
        PyTuple_GET_SIZE(arguments) > 1 ? small_int(PyTuple_GET_ITEM(arguments, 1)) : std::nullopt;
    static_cast<engine::Journal*>(PyMemoryView_GET_BUFFER(self_.journal)->buf)
        ->append(self_.stage, index.value_or(engine::Journal::kUnknown));
  }

  /// A fault of ours goes to `on_error`, and counts as `otherwise`, as do this call's later hooks.
  /// Only what is the program's own goes on: Ctrl-C, a signal handler's exception, or a replay.
  Ref call_hook(Hook which, PyObject* outcome = nullptr, PyObject* otherwise = Py_None) {
    PyObject* hook = self_.hooks[which];
    if (hook == nullptr || has_failed_ || Py_IsInitialized() == 0) return Ref::borrow(otherwise);
    const SuppressTracing untraced;
    Ref result(PyObject_CallFunctionObjArgs(hook, seen_.positional.get(), seen_.keywords.or_none(),
                                            outcome, nullptr));
    if (result) return result;
    const bool is_ours = PyErr_ExceptionMatches(PyExc_Exception) != 0 && !is_from_signal_handler();
    const Ref exception = take_error();
    const Ref handler =
        is_ours ? Ref::borrow(self_.on_error) : import_from("dapdbg._base.frames", "hide_ours");
    if (handler) Py_XDECREF(PyObject_CallOneArg(handler.get(), exception.get()));
    PyErr_Clear();
    if (!is_ours) {
      raise_error(exception);
      return {};
    }
    has_failed_ = true;
    return Ref::borrow(otherwise);
  }

  const Intercept& self_;
  std::span<const Ref> inner_;
  ternaryfunc call_;
  PyObject* function_;
  Arguments given_;  ///< For the function.
  Arguments seen_;   ///< For the hooks.
  bool has_failed_ = false;
};

PyObject* call(PyObject* object, PyObject* arguments, PyObject* keywords) {
  const std::array only{Ref::borrow(object)};
  return HookedCall(only, PyObject_Call, self_of(object).function, arguments, keywords)
      .run()
      .release();
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  static std::array<const char*, kHookCount + 5> names{
      "function", "on_error", "parameters", "prepare", "before", "instead", "repeat",
      "after",    "convert",  "failed",     "recover", "retry",  "journal", nullptr};
  PyObject* function = nullptr;
  PyObject* on_error = nullptr;
  PyObject* parameters = nullptr;
  PyObject* entry = Py_None;
  std::array<PyObject*, kHookCount> hooks{};
  if (PyArg_ParseTupleAndKeywords(
          arguments, keywords, "OO|O!$OOOOOOOOOO", const_cast<char**>(names.data()), &function,
          &on_error, &PyTuple_Type, &parameters, &hooks[kPrepare], &hooks[kBefore],
          &hooks[kInstead], &hooks[kRepeat], &hooks[kAfter], &hooks[kConvert], &hooks[kFailed],
          &hooks[kRecover], &hooks[kRetry], &entry) == 0) {
    return nullptr;
  }
  PyObject* journal = nullptr;
  int stage = 0;
  if (entry != Py_None) {
    if (PyArg_ParseTuple(entry, "O!i", &PyMemoryView_Type, &journal, &stage) == 0) return nullptr;
    const Py_buffer* buffer = PyMemoryView_GET_BUFFER(journal);
    if (buffer->readonly != 0 || buffer->len != sizeof(engine::Journal)) {
      return PyErr_Format(PyExc_ValueError, "expected a journal");
    }
  }
  PyObject* object = type->tp_alloc(type, 0);
  if (object == nullptr) return nullptr;
  for (PyObject*& hook : hooks) hook = hook == Py_None ? nullptr : Py_XNewRef(hook);
  Intercept& self = self_of(object);
  self.function = Py_NewRef(function);
  self.on_error = Py_NewRef(on_error);
  self.parameters = Py_XNewRef(parameters);
  self.hooks = hooks;
  self.journal = Py_XNewRef(journal);
  self.stage = engine::Journal::Stage{stage};
  return object;
}

int traverse(PyObject* object, visitproc visit, void* arg) {
  const Intercept& self = self_of(object);
  Py_VISIT(self.function);
  Py_VISIT(self.on_error);
  for (PyObject* hook : self.hooks) Py_VISIT(hook);
  Py_VISIT(Py_TYPE(object));
  return 0;
}

void destroy(PyObject* object) {
  PyObject_GC_UnTrack(object);
  const Intercept& self = self_of(object);
  Py_XDECREF(self.function);
  Py_XDECREF(self.on_error);
  Py_XDECREF(self.parameters);
  Py_XDECREF(self.journal);
  for (PyObject* hook : self.hooks) Py_XDECREF(hook);
  PyTypeObject* type = Py_TYPE(object);
  type->tp_free(object);
  Py_DECREF(type);
}

PyObject* get_attribute(PyObject* object, PyObject* name) {
  PyObject* function = self_of(object).function;
  if (PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0) return Py_NewRef(function);
  // Pickled and copied as the function itself, which is the only item of a tuple.
  if (PyUnicode_CompareWithASCIIString(name, "__reduce_ex__") == 0) {
    static PyMethodDef reduce{"__reduce_ex__",
                              [](PyObject* held, PyObject*) -> PyObject* {
                                const Ref module(PyImport_ImportModule("_operator"));
                                if (!module) return nullptr;
                                const Ref getitem = attribute(module.get(), "getitem");
                                return Py_BuildValue("O((O)i)", getitem.get(), held, 0);
                              },
                              METH_O, nullptr};
    return PyCFunction_New(&reduce, function);
  }
  return PyObject_GetAttr(function, name);
}

int set_attribute(PyObject* object, PyObject* name, PyObject* value) {
  return PyObject_SetAttr(self_of(object).function, name, value);
}

PyObject* represent(PyObject* object) { return PyObject_Repr(self_of(object).function); }

}  // namespace

Ref make_intercept_type() {
  static std::array slots{PyType_Slot{Py_tp_new, reinterpret_cast<void*>(create)},
                          PyType_Slot{Py_tp_call, reinterpret_cast<void*>(call)},
                          PyType_Slot{Py_tp_getattro, reinterpret_cast<void*>(get_attribute)},
                          PyType_Slot{Py_tp_setattro, reinterpret_cast<void*>(set_attribute)},
                          PyType_Slot{Py_tp_repr, reinterpret_cast<void*>(represent)},
                          PyType_Slot{Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                          PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                          PyType_Slot{0, nullptr}};
  static PyType_Spec spec{"dapdbg._runtime.Intercept", sizeof(Intercept), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, slots.data()};
  intercept_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return Ref::borrow(intercept_type);
}

PyObject* intercepted_function(PyObject* intercept) {
  return Py_IS_TYPE(intercept, intercept_type) ? self_of(intercept).function : nullptr;
}

Ref call_with_hooks(std::span<const Ref> intercepts, ternaryfunc call, PyObject* function,
                    PyObject* arguments, PyObject* keywords) {
  if (intercepts.empty()) return Ref(call(function, arguments, keywords));
  return HookedCall(intercepts, call, function, arguments, keywords).run();
}

}  // namespace dapdbg::cpython
