#include "runtime/cpython/state/sample_fields.hpp"

#include <algorithm>
#include <array>

#include "runtime/cpython/capi/internals.h"
#include "runtime/cpython/state/journal.hpp"

namespace dapdbg::cpython::sample_fields {
namespace {

/// The first three are in the journal. The rest are the same for all of a meter's calls on a
/// thread.
constexpr std::array kFields{"sample", "item",  "batch",  "stage",
                             "loader", "epoch", "worker", "seed"};
constexpr int kSample = 0;
constexpr int kItem = 1;
constexpr int kBatch = 2;

/// A sample may make new code each time.
constexpr std::size_t kMostCode = 64;

bool has_no_reader(const journal::Meter& meter, const void* code) {
  return std::ranges::any_of(meter.code_without_reader,
                             [&](const Ref& each) { return each.get() == code; });
}

/// The sample that the running frame is in, unless a frame in between may have more to say.
std::optional<journal::OpenSample> plain_sample() {
  const std::optional<journal::OpenSample> sample = journal::open_sample();
  if (!sample || !dapdbg_layouts.frames) return std::nullopt;
  for (const void* frame = dapdbg_running_frame(PyThreadState_Get()); frame != sample->caller;) {
    if (frame == nullptr) return std::nullopt;
    const PyCodeObject* code = dapdbg_leave_frame(&frame);
    if (code != nullptr && !has_no_reader(*sample->meter, code)) return std::nullopt;
  }
  return sample;
}

inert::Value from_journal(const journal::OpenSample& sample, int field) {
  const bool is_item = sample.meter->kind == journal::Kind::kItem;
  if (field == (is_item ? kSample : kItem)) return inert::of_object(Py_None);
  const std::int64_t number = field == kBatch ? sample.entry->batch : sample.entry->number;
  return number != journal::kNone ? inert::of_int(number) : inert::Value();
}

PyObject* sample_field(PyObject* /*module*/, PyObject* name) {
  const Exclusive exclusive;
  const inert::Value value = read(find(name));
  if (value.kind == inert::Value::Kind::kInt) return PyLong_FromLongLong(value.integer);
  return Py_NewRef(value.kind == inert::Value::Kind::kObject ? value.object : Py_NotImplemented);
}

PyObject* settle_sample_fields(PyObject* /*module*/, PyObject* arguments) {
  PyObject* position = nullptr;
  PyObject* codes = nullptr;
  if (PyArg_ParseTuple(arguments, "OO!", &position, &PyTuple_Type, &codes) == 0) return nullptr;
  Ref values(PyTuple_New(std::ssize(kFields)));
  if (!values) return nullptr;
  for (int field = 0; field < std::ssize(kFields); ++field) {
    PyObject* value = PyObject_GetAttrString(position, kFields[field]);
    if (value == nullptr) return nullptr;
    PyTuple_SET_ITEM(values.get(), field, value);
  }

  const Exclusive exclusive;
  const std::optional<journal::OpenSample> sample = journal::open_sample();
  if (!sample) Py_RETURN_NONE;
  std::vector<Ref>& known = sample->meter->code_without_reader;
  for (Py_ssize_t each = 0; each < PyTuple_GET_SIZE(codes) && known.size() < kMostCode; ++each) {
    PyObject* code = PyTuple_GET_ITEM(codes, each);
    if (!has_no_reader(*sample->meter, code)) known.push_back(Ref::borrow(code));
  }
  const auto agrees = [&](int field) {
    const inert::Value given = inert::of_object(PyTuple_GET_ITEM(values.get(), field));
    return inert::compare(from_journal(*sample, field), Py_EQ, given).is(Py_True);
  };
  if (plain_sample() && agrees(kSample) && agrees(kItem) && agrees(kBatch)) {
    sample->meter->fields_thread = sample->entry->thread;
    sample->meter->fields = std::move(values);
  }
  Py_RETURN_NONE;
}

}  // namespace

int find(PyObject* name) {
  const auto* found = std::ranges::find_if(kFields, [&](const char* each) {
    return PyUnicode_Check(name) && PyUnicode_CompareWithASCIIString(name, each) == 0;
  });
  return found != kFields.end() ? static_cast<int>(found - kFields.begin()) : -1;
}

inert::Value read(int field) {
  const std::optional<journal::OpenSample> sample = field >= 0 ? plain_sample() : std::nullopt;
  if (!sample || sample->meter->fields_thread != sample->entry->thread) return {};
  if (field <= kBatch) return from_journal(*sample, field);
  return inert::of_object(PyTuple_GET_ITEM(sample->meter->fields.get(), field));
}

bool add_to(PyObject* module) {
  static std::array functions{
      PyMethodDef{"sample_field", sample_field, METH_O, nullptr},
      PyMethodDef{"settle_sample_fields", settle_sample_fields, METH_VARARGS, nullptr},
      PyMethodDef{}};
  return PyModule_AddFunctions(module, functions.data()) == 0;
}

}  // namespace dapdbg::cpython::sample_fields
