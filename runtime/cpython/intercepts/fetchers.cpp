#include "runtime/cpython/intercepts/fetchers.hpp"

#include <atomic>

#include "runtime/cpython/capi/internals.h"
#include "runtime/cpython/intercepts/side_table.hpp"
#include "runtime/cpython/state/journal.hpp"

namespace dapdbg::cpython::fetchers {
namespace {

/// For a sample. Saving the random state, which takes up to 60 µs, does not show beside this.
constexpr std::int64_t kSlowNanoseconds = 2'000'000;

/// An `Intercept` with its first argument, in the place of a dataset, an iterator or a function.
struct Bound {
  vectorcallfunc vectorcall = nullptr;
  Ref intercept;
  Ref real;  ///< Null between batches, since it may refer to the fetcher.

  int traverse(visitproc visit, void* arg) const { return visit_each(visit, arg, intercept, real); }
};

/// `argument` may be null.
PyObject* call_bound(PyObject* object, PyObject* argument) {
  const Bound& self = NativeType<Bound>::of(object);
  const Ref real = self.real;
  if (!real) return PyErr_Format(PyExc_ReferenceError, "this batch has been made");
  const std::array values{real.get(), argument};
  return call_intercept(self.intercept.get(), {values.data(), argument != nullptr ? 2U : 1U});
}

PyObject* call_bound_function(PyObject* object, PyObject* const* values, std::size_t count,
                              PyObject* names) {
  if (Arguments{values, count, names}.are(1)) return call_bound(object, values[0]);
  const Bound& self = NativeType<Bound>::of(object);
  const Ref method(PyMethod_New(self.intercept.get(), self.real.or_none()));
  return method ? PyObject_Vectorcall(method.get(), values, count, names) : nullptr;
}

PyObject* next_of_bound(PyObject* object) { return call_bound(object, nullptr); }

PyObject* create_bound(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* intercept = nullptr;
  PyObject* real = nullptr;
  if (PyArg_ParseTuple(arguments, "O!O", NativeType<Intercept>::type(), &intercept, &real) == 0) {
    return nullptr;
  }
  return NativeType<Bound>::make({call_bound_function, Ref::borrow(intercept), Ref::borrow(real)},
                                 type);
}

/// As `operator.getitem`, without the several calls that lead from there to a Python method.
PyObject* getitem(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  static PyObject* const kName = intern("__getitem__");
  if (count != 2) return PyErr_Format(PyExc_TypeError, "expected a dataset and an index");
  // With no GIL, another thread could free what the type lends us.
  const Ref method =
      Ref::borrow(kFreeThreaded ? nullptr : _PyType_Lookup(Py_TYPE(arguments[0]), kName));
  if (!method || !PyFunction_Check(method.get()))
    return PyObject_GetItem(arguments[0], arguments[1]);
  return reinterpret_cast<PyFunctionObject*>(method.get())
      ->vectorcall(method.get(), arguments, 2, nullptr);
}

PyObject* getitems(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  static PyObject* const kName = intern("__getitems__");
  if (count != 2) return PyErr_Format(PyExc_TypeError, "expected a dataset and indices");
  return PyObject_VectorcallMethod(kName, arguments, 2, nullptr);
}

/// Changes with anything that the Python side looks at as a batch begins.
std::atomic<std::uint32_t> settings{1};

/// A stand-in, and where it holds what it must not hold between batches.
struct Reusable {
  Ref stand_in;        ///< None if the fetcher is to run as it is.
  Ref source;          ///< The `Bound` for the dataset or its iterator.
  Ref collate;         ///< The `Bound` for `collate_fn`.
  Ref subsets;         ///< A tuple of the copies of the `Subset`s that lead to `source`.
  Ref caller;          ///< The code of a worker's loop, or None.
  int batch_slot = 0;  ///< The variable of `caller` that has the batch's number.
  std::uint32_t settings = 0;
  // Only compared.
  const PyObject* real_source = nullptr;
  const PyObject* real_collate = nullptr;
};

struct Record {
  std::int64_t before = 0;
  std::int64_t taken = 0;
  std::int64_t last_start = 0;
  bool is_batched = false;
  bool is_stream = false;
  Ref meter;
  Ref on_batch;
  Ref wrapping;
  Reusable reusable;

  int traverse(visitproc visit, void* arg) const {
    return visit_each(visit, arg, meter, on_batch, wrapping, reusable.stand_in, reusable.source,
                      reusable.collate, reusable.subsets);
  }
};

Ref& real_of(const Ref& bound) { return NativeType<Bound>::of(bound.get()).real; }

/// Gives the stand-in the fetcher's dataset and `collate_fn`. False if they are others by now.
bool bind(const Reusable& kept, PyObject* fetcher, bool is_stream) {
  static PyObject* const kDataset = intern("dataset");
  static PyObject* const kIterator = intern("dataset_iter");
  static PyObject* const kIndices = intern("indices");
  static PyObject* const kCollate = intern("collate_fn");
  Ref source(PyObject_GetAttr(fetcher, is_stream ? kIterator : kDataset));
  for (Py_ssize_t at = 0; source && at < PyTuple_GET_SIZE(kept.subsets.get()); ++at) {
    PyObject* copy = PyTuple_GET_ITEM(kept.subsets.get(), at);
    if (!Py_IS_TYPE(source.get(), Py_TYPE(copy))) return false;
    const Ref indices(PyObject_GetAttr(source.get(), kIndices));
    if (!indices || PyObject_SetAttr(copy, kIndices, indices.get()) != 0) return false;
    source = Ref(PyObject_GetAttr(source.get(), kDataset));
  }
  if (source.get() != kept.real_source) return false;
  Ref collate(PyObject_GetAttr(fetcher, kCollate));
  if (collate.get() != kept.real_collate) return false;
  real_of(kept.source) = std::move(source);
  real_of(kept.collate) = std::move(collate);
  return true;
}

/// One call of `fetch`.
class Fetch : Scoped {
 public:
  Fetch(Record& record, PyObject* fetcher, PyObject* indices)
      : record_(record), fetcher_(fetcher), indices_(Ref::borrow(indices)) {
    if (record.is_batched) {
      size_ = PyList_CheckExact(indices) ? PyList_GET_SIZE(indices) : PyObject_Size(indices);
      if (size_ < 0) PyErr_Clear();
      if (size_ < 0) size_ = 1;
    }
    record.before = std::exchange(record.taken, record.taken + size_);
  }

  PyObject* run(const Call& call, PyObject* prepare) {
    // Taken out, as another thread may call meanwhile.
    in_use_ = std::exchange(record_.reusable, {});
    const bool is_settled = in_use_.settings == settings.load(std::memory_order_relaxed);
    if (is_settled && in_use_.stand_in.get() == Py_None) {
      record_.reusable = std::move(in_use_);
      return fetch(call, fetcher_);
    }
    const std::int64_t start = journal::now();
    const bool is_slow =
        start - std::exchange(record_.last_start, start) > size_ * kSlowNanoseconds;
    if (!(is_settled && !is_slow && reuse()) && !ask_python(call, prepare, is_slow)) return nullptr;
    if (!stand_in_) return fetch(call, fetcher_);
    PyObject* result = fetch_in_journal(call);
    stand_in_ = {};
    if (result != nullptr) put_back();
    return result;
  }

 private:
  bool reuse() {
    if (in_use_.caller.get() != Py_None) {
      PyFrameObject* frame = PyEval_GetFrame();
      if (frame == nullptr || Ref(PyFrame_GetCode(frame)).get() != in_use_.caller.get())
        return false;
      PyObject* number = dapdbg_running_slot(PyThreadState_Get(), in_use_.batch_slot);
      if (number == nullptr) return false;
      number_ = journal::number_of(number);
    }
    if (!bind(in_use_, fetcher_, record_.is_stream)) {
      PyErr_Clear();
      return false;
    }
    stand_in_ = in_use_.stand_in;
    return true;
  }

  /// False if the program's own exception has come up meanwhile.
  bool ask_python(const Call& call, PyObject* prepare, bool is_slow) {
    const std::uint32_t asked_under = settings;
    const Ref answer = call.ask(prepare, {fetcher_, indices_.get(), is_slow ? Py_True : Py_False});
    in_use_ = std::exchange(record_.reusable, {});
    in_use_.settings = in_use_.stand_in ? asked_under : 0;
    if (in_use_.stand_in.get() == Py_None) record_.reusable = std::exchange(in_use_, {});
    if (answer && PyTuple_CheckExact(answer.get()) && PyTuple_GET_SIZE(answer.get()) == 3) {
      stand_in_ = Ref::borrow(PyTuple_GET_ITEM(answer.get(), 0));
      indices_ = Ref::borrow(PyTuple_GET_ITEM(answer.get(), 1));
      number_ = journal::number_of(PyTuple_GET_ITEM(answer.get(), 2));
    }
    return static_cast<bool>(answer);
  }

  PyObject* fetch(const Call& call, PyObject* self) const {
    const std::array values{self, indices_.get()};
    return call.proceed({values.data(), values.size()});
  }

  PyObject* fetch_in_journal(const Call& call) {
    if (number_ != journal::kNone) remember();
    journal::Meter* meter = NativeType<journal::Meter>::find(record_.meter.get());
    if (meter == nullptr) return fetch(call, stand_in_.get());
    journal::Span span(*meter, record_.before);
    if (journal::Entry* entry = span.entry()) {
      // With no workers, it is the one that the consumer is waiting for.
      if (number_ == journal::kNone) number_ = entry->batch;
      entry->batch = number_;
      entry->size = static_cast<std::uint32_t>(size_);
      entry->is_first = record_.before == 0;
      if (!record_.is_stream) span.add_indices(indices_.get(), record_.is_batched);
    }
    if (record_.on_batch && record_.on_batch.get() != Py_None) {
      const Ref number(number_ != journal::kNone ? PyLong_FromLongLong(number_)
                                                 : Py_NewRef(Py_None));
      if (!number || !call.ask(record_.on_batch.get(), {indices_.get(), number.get()})) {
        return span.end_with(nullptr);
      }
    }
    return span.end_with(fetch(call, stand_in_.get()));
  }

  void remember() const;

  /// Unless a traceback still shows the stand-in, or a failure or a replay has changed it.
  void put_back() {
    if (in_use_.settings != settings.load(std::memory_order_relaxed) ||
        Py_REFCNT(in_use_.stand_in.get()) > 1) {
      return;
    }
    in_use_.real_source = std::exchange(real_of(in_use_.source), {}).get();
    in_use_.real_collate = std::exchange(real_of(in_use_.collate), {}).get();
    record_.reusable = std::move(in_use_);
  }

  Record& record_;
  PyObject* fetcher_;
  Ref indices_;
  Py_ssize_t size_ = 1;
  std::int64_t number_ = journal::kNone;
  Reusable in_use_;
  Ref stand_in_;
};

struct Made {
  std::int64_t number = journal::kNone;
  Ref indices;
  bool is_batched = false;
};

/// A worker's latest batches: more than it is ever ahead of its queue's feeder.
link::journal::Ring<Made, 64>& lately_made() {
  static auto& instance = *new link::journal::Ring<Made, 64>{};
  return instance;
}

void Fetch::remember() const {
  const Exclusive exclusive;
  if (!record_.is_stream) lately_made().append({number_, indices_, record_.is_batched});
}

PyObject* indices_of_batch(PyObject* /*module*/, PyObject* number) {
  const Exclusive exclusive;
  const auto& [count, items] = lately_made();
  for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(count, items.size()); ++age) {
    const Made& made = items[(count - age) % items.size()];
    if (made.number != journal::number_of(number)) continue;
    return made.is_batched ? Py_NewRef(made.indices.get()) : PyTuple_Pack(1, made.indices.get());
  }
  return PyTuple_New(0);
}

PyObject* fetching(PyObject* /*module*/, PyObject* arguments) {
  const auto run = [](const NativeHook& self, const Call& call, const Arguments& given) {
    if (!given.are(2)) return call.proceed(given);
    const Ref found = look_up_beside<Record>(call, self[0], given.values[0], self[1]);
    Record* record = NativeType<Record>::find(found.get());
    if (record == nullptr) return found ? call.proceed(given) : nullptr;
    return Fetch(*record, given.values[0], given.values[1]).run(call, self[2]);
  };
  if (PyObject* each = nullptr;
      PyArg_ParseTuple(arguments, "O!OO", &PyDict_Type, &each, &each, &each) == 0) {
    return nullptr;
  }
  return NativeType<NativeHook>::make({run, Ref::borrow(arguments)});
}

PyObject* unsettle_fetchers(PyObject* /*module*/, PyObject* /*arguments*/) {
  while (++settings == 0) {
  }
  Py_RETURN_NONE;
}

PyObject* create_record(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  int is_batched = 0;
  int is_stream = 0;
  if (PyArg_ParseTuple(arguments, "pp", &is_batched, &is_stream) == 0) return nullptr;
  return NativeType<Record>::make({.is_batched = is_batched != 0, .is_stream = is_stream != 0},
                                  type);
}

PyObject* settle(PyObject* self, PyObject* arguments) {
  PyObject* stand_in = Py_None;
  PyObject* source = nullptr;
  PyObject* collate = nullptr;
  PyObject* subsets = nullptr;
  PyObject* caller = Py_None;
  int slot = 0;
  PyTypeObject* bound = NativeType<Bound>::type();
  if (PyTuple_GET_SIZE(arguments) > 0 &&
      PyArg_ParseTuple(arguments, "OO!O!O!Oi", &stand_in, bound, &source, bound, &collate,
                       &PyTuple_Type, &subsets, &caller, &slot) == 0) {
    return nullptr;
  }
  if (caller == Py_None || dapdbg_layouts.frames) {
    NativeType<Record>::of(self).reusable = {Ref::borrow(stand_in), Ref::borrow(source),
                                             Ref::borrow(collate),  Ref::borrow(subsets),
                                             Ref::borrow(caller),   slot};
  }
  Py_RETURN_NONE;
}

bool add_bound(PyObject* module) {
  using Type = NativeType<Bound>;
  static std::array members{
      Type::member("__vectorcalloffset__", T_PYSSIZET, offsetof(Bound, vectorcall), READONLY),
      Type::member("real", T_OBJECT, offsetof(Bound, real), READONLY), PyMemberDef{}};
  return Type::add_to(
      module, "dapdbg._runtime.Bound",
      {type_slot(Py_tp_new, create_bound), type_slot(Py_tp_call, PyVectorcall_Call),
       type_slot(Py_mp_subscript, call_bound), type_slot(Py_tp_iternext, next_of_bound),
       type_slot(Py_tp_members, members.data())},
      Py_TPFLAGS_HAVE_VECTORCALL);
}

bool add_record(PyObject* module) {
  using Type = NativeType<Record>;
  static std::array members{Type::member("before", T_LONGLONG, offsetof(Record, before), READONLY),
                            Type::member("taken", T_LONGLONG, offsetof(Record, taken), READONLY),
                            Type::member("meter", T_OBJECT, offsetof(Record, meter)),
                            Type::member("on_batch", T_OBJECT, offsetof(Record, on_batch)),
                            Type::member("wrapping", T_OBJECT, offsetof(Record, wrapping)),
                            PyMemberDef{}};
  static std::array methods{PyMethodDef{"settle", settle, METH_VARARGS, nullptr}, PyMethodDef{}};
  return Type::add_to(
      module, "dapdbg._runtime.FetcherRecord",
      {type_slot(Py_tp_new, create_record), type_slot(Py_tp_members, members.data()),
       type_slot(Py_tp_methods, methods.data())});
}

}  // namespace

bool add_to(PyObject* module) {
  static std::array functions{
      fast_function("getitem", getitem),
      fast_function("getitems", getitems),
      PyMethodDef{"fetching", fetching, METH_VARARGS, nullptr},
      PyMethodDef{"unsettle_fetchers", unsettle_fetchers, METH_NOARGS, nullptr},
      PyMethodDef{"indices_of_batch", indices_of_batch, METH_O, nullptr},
      PyMethodDef{}};
  return add_bound(module) && add_record(module) &&
         PyModule_AddFunctions(module, functions.data()) == 0;
}

}  // namespace dapdbg::cpython::fetchers
