#include "runtime/cpython/intercepts/deliveries.hpp"

#include <pthread.h>

#include <algorithm>

#include "runtime/cpython/intercepts/side_table.hpp"
#include "runtime/cpython/state/journal.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython::deliveries {
namespace {

/// As many as _pipeline/history.py keeps.
constexpr std::size_t kMostBatches = 64;
constexpr Py_ssize_t kMostMembers = 8;

/// One pass of one iterator.
struct Epoch {
  bool has_workers = false;
  bool is_stream = false;
  bool is_over = false;
  Ref meter;
  /// What the sampler gave for each batch that is under way, by its number, oldest first.
  std::vector<std::pair<Ref, Ref>> pending;

  int traverse(visitproc visit, void* arg) const {
    for (const auto& [number, indices] : pending) Py_VISIT(indices.get());
    return visit_each(visit, arg, meter);
  }
};

/// Weak references to a batch's first few tensors.
class Marks {
 public:
  void take_from(PyObject* batch) {
    while (count_ > 0) marks_[--count_] = {};
    bool is_first = true;
    const bool has_members = for_each_member(batch, [&](PyObject* member) {
      // As in `((images, masks), labels)`.
      if (!add(member) && is_first) for_each_member(member, [&](PyObject* each) { add(each); });
      is_first = false;
    });
    if (!has_members) add(batch);
  }

  [[nodiscard]] PyObject* to_list() const {
    PyObject* list = PyList_New(static_cast<Py_ssize_t>(count_));
    for (std::size_t at = 0; list != nullptr && at < count_; ++at) {
      PyList_SET_ITEM(list, static_cast<Py_ssize_t>(at), Py_NewRef(marks_[at].get()));
    }
    return list;
  }

 private:
  /// As `_members` of _pipeline/history.py. False if there are none.
  template <typename Visit>
  static bool for_each_member(PyObject* value, Visit visit) {
    Py_ssize_t seen = 0;
    if (PyList_CheckExact(value) || PyTuple_Check(value)) {
      for (; seen < std::min(PySequence_Fast_GET_SIZE(value), kMostMembers); ++seen) {
        visit(Ref::borrow(PySequence_Fast_GET_ITEM(value, seen)).get());
      }
      return seen > 0;
    }
    const Ref fields = fields_of(value);
    PyObject* member = nullptr;
    for (Py_ssize_t at = 0; fields && seen < kMostMembers; ++seen) {
      if (PyDict_Next(fields.get(), &at, nullptr, &member) == 0) break;
      visit(Ref::borrow(member).get());
    }
    return seen > 0;
  }

  static Ref fields_of(PyObject* value) {
    const std::string_view type = Py_TYPE(value)->tp_name;
    if (type != "BatchEncoding" && type != "BatchFeature") {
      return Ref::borrow(PyDict_Check(value) ? value : nullptr);
    }
    const Ref attributes(PyObject_GenericGetDict(value, nullptr));
    PyObject* data = attributes ? PyDict_GetItemString(attributes.get(), "data") : nullptr;
    PyErr_Clear();
    return Ref::borrow(data != nullptr && PyDict_Check(data) ? data : nullptr);
  }

  bool add(PyObject* value) {
    if (Py_TYPE(value)->tp_weaklistoffset == 0) return false;
    Ref mark(count_ < marks_.size() ? PyWeakref_NewRef(value, nullptr) : nullptr);
    if (!mark) PyErr_Clear();
    // Making it may have run the collector, and so another thread.
    if (mark && count_ < marks_.size()) marks_[count_++] = std::move(mark);
    return true;
  }

  std::size_t count_ = 0;
  std::array<Ref, 2 * kMostMembers> marks_;
};

struct Delivery {
  Ref epoch;
  Ref indices;
  std::int64_t number = 0;
  std::int32_t thread = 0;
  Marks marks;
};

/// Those that Python has not taken yet.
struct Backlog {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::array<Delivery, kMostBatches> deliveries;
  Ref listener;
};

Backlog& backlog() {
  static Backlog& instance = *new Backlog;
  return instance;
}

thread_local std::int32_t known_thread = 0;

std::int32_t native_thread() {
  if (known_thread == 0) known_thread = os::this_thread();
  return known_thread;
}

/// `otherwise` unless the iterator has such a count.
std::int64_t count_in(PyObject* iterator, PyObject* name, std::int64_t otherwise) {
  const Ref count(PyObject_GetAttr(iterator, name));
  if (!count) PyErr_Clear();
  const std::int64_t number = count ? journal::number_of(count.get()) : journal::kNone;
  return number != journal::kNone ? number : otherwise;
}

/// Finds the batch that has just been handed over, and returns its indices.
Ref take_pending(Epoch& epoch, PyObject* iterator, std::int64_t& number) {
  static PyObject* const kOwed = intern("_task_info");
  Ref indices;
  if (!epoch.has_workers) {
    if (!epoch.pending.empty()) indices = std::move(epoch.pending.back().second);
    epoch.pending.clear();
    return indices;
  }
  // It is the one that no worker owes any more. Any before it have failed.
  const Ref owed(PyObject_GetAttr(iterator, kOwed));
  for (auto each = epoch.pending.begin(); owed && each != epoch.pending.end();) {
    if (PyDict_Check(owed.get()) && PyDict_Contains(owed.get(), each->first.get()) == 1) {
      ++each;
      continue;
    }
    if (!epoch.is_stream) number = journal::number_of(each->first.get());
    indices = std::move(each->second);
    each = epoch.pending.erase(each);
  }
  PyErr_Clear();
  return indices;
}

/// Returns the batch's number.
std::int64_t note_delivery(const Ref& epoch, PyObject* iterator, std::int64_t number,
                           PyObject* batch) {
  const Exclusive exclusive;
  Ref indices = take_pending(NativeType<Epoch>::of(epoch.get()), iterator, number);
  Delivery& delivery = backlog().deliveries[backlog().end++ % kMostBatches];
  delivery.number = number;
  delivery.thread = native_thread();
  delivery.epoch = epoch;
  delivery.indices = std::move(indices);
  delivery.marks.take_from(batch);
  return number;
}

PyObject* deliver(const NativeHook& self, const Call& call, const Arguments& given) {
  static PyObject* const kYielded = intern("_num_yielded");
  if (!given.are(1)) return call.proceed(given);
  PyObject* iterator = given.values[0];
  const Ref found = look_up_beside<Epoch>(call, self[0], iterator, self[1]);
  Epoch* epoch = NativeType<Epoch>::find(found.get());
  if (epoch == nullptr) return found ? call.proceed(given) : nullptr;

  std::int64_t number = count_in(iterator, kYielded, 0);
  journal::Span span(NativeType<journal::Meter>::of(epoch->meter.get()), journal::kNone);
  if (journal::Entry* entry = span.entry()) {
    entry->batch = number;
    entry->is_first = number == 0;
  }
  Ref batch(span.end_with(call.proceed(given)));
  if (!batch) {
    if (PyErr_ExceptionMatches(PyExc_StopIteration) != 0) epoch->is_over = true;
    return nullptr;
  }
  number = note_delivery(found, iterator, number, batch.get());
  if (journal::Entry* entry = span.entry()) entry->batch = number;
  const Ref listener = backlog().listener;
  return !listener || call.ask(listener.get(), {}) ? batch.release() : nullptr;
}

PyObject* draw(const NativeHook& self, const Call& call, const Arguments& given) {
  static PyObject* const kSent = intern("_send_idx");
  Ref indices(call.proceed(given));
  if (!indices || !given.are(1)) return indices.release();
  const Ref found = look_up_beside<Epoch>(call, self[0], given.values[0], self[1]);
  Epoch* epoch = NativeType<Epoch>::find(found.get());
  if (epoch == nullptr) return found ? indices.release() : nullptr;

  Ref number(epoch->has_workers ? PyObject_GetAttr(given.values[0], kSent) : Py_NewRef(Py_None));
  if (!number) PyErr_Clear();
  const Exclusive exclusive;
  // What was drawn for a batch that failed, or that no worker was left to take, has the same key.
  if (!epoch->pending.empty() && epoch->pending.back().first.get() == number.get()) {
    epoch->pending.pop_back();
  }
  if (number) epoch->pending.emplace_back(std::move(number), indices);
  return indices.release();
}

template <auto Run>
PyObject* make_hook(PyObject* /*module*/, PyObject* arguments) {
  if (PyObject* each = nullptr;
      PyArg_ParseTuple(arguments, "O!O", &PyDict_Type, &each, &each) == 0) {
    return nullptr;
  }
  return NativeType<NativeHook>::make({Run, Ref::borrow(arguments)});
}

PyObject* take_deliveries(PyObject* /*module*/, PyObject* /*arguments*/) {
  const Exclusive exclusive;
  Backlog& all = backlog();
  Ref taken(PyList_New(0));
  all.first = std::max(all.first, all.end - std::min<std::uint64_t>(all.end, kMostBatches));
  while (taken && all.first < all.end) {
    const Delivery delivery = std::exchange(all.deliveries[all.first++ % kMostBatches], {});
    const Ref row(Py_BuildValue("OLOiN", delivery.epoch.or_none(),
                                static_cast<long long>(delivery.number), delivery.indices.or_none(),
                                delivery.thread, delivery.marks.to_list()));
    if (!row || PyList_Append(taken.get(), row.get()) != 0) return nullptr;
  }
  return taken.release();
}

PyObject* follow_deliveries(PyObject* /*module*/, PyObject* listener) {
  const Exclusive exclusive;
  backlog().listener = Ref::borrow(listener != Py_None ? listener : nullptr);
  Py_RETURN_NONE;
}

PyObject* marks_of(PyObject* /*module*/, PyObject* batch) {
  Marks marks;
  marks.take_from(batch);
  return marks.to_list();
}

PyObject* create_epoch(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  int has_workers = 0;
  int is_stream = 0;
  PyObject* meter = nullptr;
  if (PyArg_ParseTuple(arguments, "ppO!", &has_workers, &is_stream,
                       NativeType<journal::Meter>::type(), &meter) == 0) {
    return nullptr;
  }
  return NativeType<Epoch>::make({has_workers != 0, is_stream != 0, false, Ref::borrow(meter)},
                                 type);
}

}  // namespace

bool add_to(PyObject* module) {
  using Type = NativeType<Epoch>;
  // The parent's batches are not the child's.
  pthread_atfork(nullptr, nullptr, [] {
    known_thread = 0;
    backlog().first = backlog().end;
  });
  backlog();  // So that the child need not allocate it.
  static std::array members{Type::member("is_stream", T_BOOL, offsetof(Epoch, is_stream), READONLY),
                            Type::member("is_over", T_BOOL, offsetof(Epoch, is_over), READONLY),
                            PyMemberDef{}};
  static std::array functions{PyMethodDef{"drawing", make_hook<draw>, METH_VARARGS, nullptr},
                              PyMethodDef{"delivering", make_hook<deliver>, METH_VARARGS, nullptr},
                              PyMethodDef{"take_deliveries", take_deliveries, METH_NOARGS, nullptr},
                              PyMethodDef{"follow_deliveries", follow_deliveries, METH_O, nullptr},
                              PyMethodDef{"marks_of", marks_of, METH_O, nullptr},
                              PyMethodDef{}};
  return Type::add_to(
             module, "dapdbg._runtime.EpochRecord",
             {type_slot(Py_tp_new, create_epoch), type_slot(Py_tp_members, members.data())},
             Py_TPFLAGS_BASETYPE) &&
         PyModule_AddFunctions(module, functions.data()) == 0;
}

}  // namespace dapdbg::cpython::deliveries
