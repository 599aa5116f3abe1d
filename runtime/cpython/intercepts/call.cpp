// What a call through an `Intercept` does.

#include "runtime/cpython/capi/signals.hpp"
#include "runtime/cpython/intercepts/intercept.hpp"
#include "runtime/cpython/state/journal.hpp"
#include "runtime/cpython/stops/replay.hpp"

namespace dapdbg::cpython {
namespace {

/// A call whose hooks in Python have something to do.
class HookedCall : Scoped {
 public:
  using enum Intercept::Hook;

  HookedCall(const Call& call, const Arguments& arguments)
      : call_(call),
        self_(call.intercept),
        given_(PackedArguments::from(arguments)),
        seen_(given_) {}

  Ref run() {
    if (!given_.positional) return {};
    if (!bind_parameters()) return call_function();
    const Ref prepared = call_hook(kPrepare);
    if (!prepared) return {};
    take_arguments(prepared);
    // A call that a `finally` makes on the way to a replay is not the one to repeat.
    const bool can_replay = self_.hooks[kRetry] && replay::pending() == nullptr;
    return replay_until_done(attempt(), can_replay);
  }

  /// Takes over from a call that was made with no hook, and has given `result` or `exception`.
  Ref take_over(Ref result, const Ref& exception, bool can_replay) {
    const bool is_bound = given_.positional && bind_parameters();
    PyErr_Clear();
    if (exception) raise_error(exception);
    if (!is_bound) return result;
    return replay_until_done(result ? std::move(result) : report_failure(), can_replay);
  }

 private:
  Ref replay_until_done(Ref result, bool can_replay) {
    for (;; result = attempt()) {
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
      result = {};
    }
  }

  /// Lets the hooks find the declared parameters by position, however they were passed. If one is
  /// missing, the mistake is the caller's, and the function reports it.
  bool bind_parameters() {
    const Py_ssize_t count = PyTuple_GET_SIZE(given_.positional.get());
    PyObject* parameters = self_.parameters.get();
    if (parameters == nullptr || PyTuple_GET_SIZE(parameters) <= count) return true;
    if (!given_.keywords) return false;
    const Ref positional(PySequence_List(given_.positional.get()));
    const Ref keywords(PyDict_Copy(given_.keywords.get()));
    bool is_bound = positional && keywords;
    for (Py_ssize_t at = count; is_bound && at < PyTuple_GET_SIZE(parameters); ++at) {
      PyObject* name = PyTuple_GET_ITEM(parameters, at);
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
    return Ref(given_.unpack_for([&](const Arguments& given) { return call_.pass_on(given); }));
  }

  Ref attempt() {
    for (;;) {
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
    if (!self_.hooks[kFailed]) return {};
    const Ref exception = take_error();
    if (!call_hook(kFailed, exception.get())) return {};
    Ref result = call_hook(kRecover, exception.get(), Py_NotImplemented);
    if (result.get() != Py_NotImplemented) return result;
    raise_error(exception);
    return {};
  }

  /// A fault of ours counts as `otherwise`, as do this call's later hooks.
  Ref call_hook(Intercept::Hook which, PyObject* outcome = nullptr, PyObject* otherwise = Py_None) {
    PyObject* hook = self_.hooks[which].get();
    if (hook == nullptr || has_failed_ || Py_IsInitialized() == 0) return Ref::borrow(otherwise);
    PyObject* positional = seen_.positional.get();
    PyObject* keywords = seen_.keywords.or_none();
    Ref result = outcome != nullptr ? call_.ask(hook, {positional, keywords, outcome}, &has_failed_)
                                    : call_.ask(hook, {positional, keywords}, &has_failed_);
    return has_failed_ ? Ref::borrow(otherwise) : result;
  }

  const Call& call_;
  const Intercept& self_;
  PackedArguments given_;  ///< For the function.
  PackedArguments seen_;   ///< For the hooks.
  bool has_failed_ = false;
};

[[gnu::noinline]] PyObject* run_with_hooks(const Call& call, const Arguments& arguments) {
  // By the time that the interpreter is finalized, a hook's module may have been emptied.
  if (Py_IsInitialized() == 0) return call.pass_on(arguments);
  return HookedCall(call, arguments).run().release();
}

[[gnu::noinline]] PyObject* finish_with_hooks(const Call& call, const Arguments& arguments,
                                              PyObject* result, bool can_replay) {
  if (Py_IsInitialized() == 0 || !(can_replay || call.intercept.hooks[Intercept::kFailed])) {
    return result;
  }
  const Ref exception = result == nullptr ? take_error() : Ref();
  return HookedCall(call, arguments).take_over(Ref(result), exception, can_replay).release();
}

PyObject* run_hooks(const Call& call, const Arguments& arguments) {
  if (!call.intercept.is_quiet) return run_with_hooks(call, arguments);
  const bool can_replay = call.intercept.hooks[Intercept::kRetry] && replay::pending() == nullptr;
  PyObject* result = call.pass_on(arguments);
  if (result != nullptr && !(can_replay && replay::pending() != nullptr)) return result;
  return finish_with_hooks(call, arguments, result, can_replay);
}

PyObject* run_metered(const Call& call, const Arguments& arguments, journal::Meter& meter) {
  std::int64_t number = journal::kNone;
  if (meter.argument >= 0 && meter.argument < arguments.count()) {
    PyObject* given = arguments.values[meter.argument];
    // A worker sends its batch's number, and then the batch.
    const bool is_pair = PyTuple_CheckExact(given) && PyTuple_GET_SIZE(given) == 2;
    if (meter.kind == journal::Kind::kSend) given = is_pair ? PyTuple_GET_ITEM(given, 0) : Py_None;
    number = journal::number_of(given);
  }
  return journal::Span(meter, number).end_with(run_hooks(call, arguments));
}

[[gnu::noinline]] PyObject* run_with_chosen_meter(const Call& call, const Arguments& arguments) {
  if (Py_IsInitialized() == 0) return call.pass_on(arguments);
  Ref chosen;
  if (const PackedArguments packed = PackedArguments::from(arguments); packed.positional) {
    chosen =
        call.ask(call.intercept.meter.get(), {packed.positional.get(), packed.keywords.or_none()});
  }
  if (!chosen) return nullptr;
  journal::Meter* meter = NativeType<journal::Meter>::find(chosen.get());
  return meter != nullptr ? run_metered(call, arguments, *meter) : run_hooks(call, arguments);
}

[[gnu::noinline]] PyObject* run_next(const Call& call, const Arguments& arguments) {
  const Intercept& next = NativeType<Intercept>::of(call.inner.front());
  return Call{next, call.inner.subspan(1), call.function, call.call_function}.run(arguments);
}

}  // namespace

PyObject* Call::run(const Arguments& arguments) const {
  if (!intercept.around || Py_IsInitialized() == 0) return proceed(arguments);
  const NativeHook& hook = NativeType<NativeHook>::of(intercept.around.get());
  return hook.run(hook, *this, arguments);
}

PyObject* Call::proceed(const Arguments& arguments) const {
  PyObject* meter = intercept.meter.get();
  if (meter == nullptr) return run_hooks(*this, arguments);
  if (!Py_IS_TYPE(meter, NativeType<journal::Meter>::type())) {
    return run_with_chosen_meter(*this, arguments);
  }
  return run_metered(*this, arguments, NativeType<journal::Meter>::of(meter));
}

PyObject* Call::pass_on(const Arguments& arguments) const {
  if (inner.empty()) {
    return call_function(function, arguments.values, arguments.count_and_flag, arguments.names);
  }
  return run_next(*this, arguments);
}

[[gnu::noinline]] Ref Call::ask(PyObject* hook, std::initializer_list<PyObject*> arguments,
                                bool* has_failed) const {
  const SuppressTracing untraced;
  Ref result(PyObject_Vectorcall(hook, arguments.begin(), arguments.size(), nullptr));
  if (result) return result;
  const bool is_ours = PyErr_ExceptionMatches(PyExc_Exception) != 0 && !is_from_signal_handler();
  const Ref exception = take_error();
  const Ref handler =
      is_ours ? intercept.on_error : import_from("dapdbg._base.frames", "hide_ours");
  if (handler) Py_XDECREF(PyObject_CallOneArg(handler.get(), exception.get()));
  PyErr_Clear();
  if (!is_ours) {
    raise_error(exception);
    return {};
  }
  if (has_failed != nullptr) *has_failed = true;
  return Ref::borrow(Py_None);
}

/// Each sample comes this way, where the calls between the steps would cost as much as the steps.
[[gnu::flatten]] PyObject* call_intercept(PyObject* intercept, const Arguments& arguments) {
  const Intercept& self = NativeType<Intercept>::of(intercept);
  return Call{self, {}, self.function.get(), PyObject_Vectorcall}.run(arguments);
}

}  // namespace dapdbg::cpython
