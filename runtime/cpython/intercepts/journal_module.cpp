#include "runtime/cpython/intercepts/journal_module.hpp"

#include <array>

#include "runtime/cpython/capi/native_type.hpp"
#include "runtime/cpython/state/journal.hpp"
#include "runtime/cpython/state/sample_fields.hpp"
#include "runtime/os/shared_memory.hpp"

namespace dapdbg::cpython::journal {
namespace {

std::optional<Kind> kind_named(std::string_view name) {
  for (int each = 0; each <= static_cast<int>(Kind::kLast); ++each) {
    if (name == name_of(static_cast<Kind>(each))) return static_cast<Kind>(each);
  }
  return std::nullopt;
}

PyObject* create_meter(PyTypeObject* /*type*/, PyObject* arguments, PyObject* keywords) {
  static std::array<const char*, 6> names{"kind", "name", "loader", "epoch", "argument", nullptr};
  Meter meter;
  const char* word = nullptr;
  PyObject* name = nullptr;
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "sU|iin", const_cast<char**>(names.data()),
                                  &word, &name, &meter.loader, &meter.epoch,
                                  &meter.argument) == 0) {
    return nullptr;
  }
  const std::optional<Kind> kind = kind_named(word);
  if (!kind) return PyErr_Format(PyExc_ValueError, "no kind of stage is called %s", word);
  meter.kind = *kind;
  meter.name = to_text(name);
  return NativeType<Meter>::make(std::move(meter));
}

/// Gives a meter that is in use another loader and epoch.
PyObject* become(PyObject* self, PyObject* other) {
  const Meter* model = NativeType<Meter>::find(other);
  if (model == nullptr) return PyErr_Format(PyExc_TypeError, "expected a Meter");
  const Exclusive exclusive;
  NativeType<Meter>::of(self) = *model;
  Py_RETURN_NONE;
}

PyObject* number_or_none(std::int64_t number) {
  return number == kNone ? Py_NewRef(Py_None) : PyLong_FromLongLong(number);
}

template <typename Items, typename Convert>
PyObject* list_from(const Items& items, Convert convert) {
  Ref list(PyList_New(0));
  for (const auto& item : items) {
    const Ref converted(list ? convert(item) : nullptr);
    if (!converted || PyList_Append(list.get(), converted.get()) != 0) return nullptr;
  }
  return list.release();
}

PyObject* describe_work(const Work& work) {
  const Entry& entry = work.entry;
  return Py_BuildValue("{sssNsisNsNsN}", "kind", name_of(work.kind), "name",
                       from_text(work.name).release(), "epoch", entry.epoch, "batch",
                       number_or_none(entry.batch), "number", number_or_none(entry.number),
                       "indices", list_from(work.indices, number_or_none));
}

PyObject* describe_thread(const ThreadSummary& thread) {
  return Py_BuildValue("{sisN}", "thread", thread.thread, "open",
                       list_from(thread.open, describe_work));
}

PyObject* describe_stage(const Stage& stage) {
  return Py_BuildValue("{sssNsLsL}", "kind", name_of(stage.kind), "name",
                       from_text(name_of(stage)).release(), "calls",
                       static_cast<long long>(stage.calls), "failures",
                       static_cast<long long>(stage.failures));
}

PyObject* describe(const Journal& journal) {
  const link::journal::Summary read = summarize(journal);
  return Py_BuildValue("{sNsNsN}", "threads", list_from(read.threads, describe_thread), "recent",
                       list_from(read.recent, describe_work), "stages",
                       list_from(stages_of(journal), describe_stage));
}

PyObject* read_journal(PyObject* /*module*/, PyObject* arguments) {
  int descriptor = -1;
  if (PyArg_ParseTuple(arguments, "|i", &descriptor) == 0) return nullptr;
  if (descriptor < 0) return own() != nullptr ? describe(*own()) : Py_NewRef(Py_None);
  void* memory = os::shared_memory::map(descriptor, sizeof(Journal));
  if (memory == nullptr) Py_RETURN_NONE;
  PyObject* described = describe(*static_cast<const Journal*>(memory));
  os::shared_memory::unmap(memory, sizeof(Journal));
  return described;
}

PyObject* create_journal(PyObject* /*module*/, PyObject* /*arguments*/) {
  return PyLong_FromLong(os::shared_memory::create(sizeof(Journal)));
}

PyObject* adopt_journal(PyObject* /*module*/, PyObject* arguments) {
  const char* path = nullptr;
  unsigned long long inode = 0;
  if (PyArg_ParseTuple(arguments, "sK", &path, &inode) == 0) return nullptr;
  adopt(path, inode);
  Py_RETURN_NONE;
}

PyObject* identify_journal(PyObject* /*module*/, PyObject* arguments) {
  PyObject* name = nullptr;
  int worker = 0;
  int rank = 0;
  if (PyArg_ParseTuple(arguments, "Uii", &name, &worker, &rank) == 0) return nullptr;
  identify(to_text(name), worker, rank);
  Py_RETURN_NONE;
}

}  // namespace

bool add_to(PyObject* module) {
  static std::array methods{PyMethodDef{"become", become, METH_O, nullptr}, PyMethodDef{}};
  static std::array functions{
      PyMethodDef{"create_journal", create_journal, METH_NOARGS, nullptr},
      PyMethodDef{"adopt_journal", adopt_journal, METH_VARARGS, nullptr},
      PyMethodDef{"identify_journal", identify_journal, METH_VARARGS, nullptr},
      PyMethodDef{"read_journal", read_journal, METH_VARARGS, nullptr}, PyMethodDef{}};
  return NativeType<Meter>::add_to(
             module, "dapdbg._runtime.Meter",
             {type_slot(Py_tp_new, create_meter), type_slot(Py_tp_methods, methods.data())}) &&
         PyModule_AddFunctions(module, functions.data()) == 0 && sample_fields::add_to(module);
}

}  // namespace dapdbg::cpython::journal
