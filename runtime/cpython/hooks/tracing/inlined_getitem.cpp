#include "runtime/cpython/hooks/tracing/inlined_getitem.hpp"

#include <cstdint>
#include <unordered_set>
#include <vector>

namespace dapdbg::cpython::inlined_getitem {

#if PY_VERSION_HEX >= 0x030B0000
namespace {

/// Versions must be unique, and CPython counts its own up from 1.
constexpr std::uint32_t kFirstOwnVersion = 0x80000000;
std::uint32_t next_version = kFirstOwnVersion;

bool is_affected() { return Py_Version < 0x030B0400; }

}  // namespace

void prevent(PyObject* function) {
  if (!is_affected() || function == nullptr || !PyFunction_Check(function)) return;
  std::uint32_t& version = reinterpret_cast<PyFunctionObject*>(function)->func_version;
  if (version < kFirstOwnVersion && next_version != 0) version = next_version++;
}

void undo_all() {
  if (!is_affected()) return;
  const Ref name(PyUnicode_InternFromString("__getitem__"));
  const Ref subclasses_of = attribute(reinterpret_cast<PyObject*>(&PyType_Type), "__subclasses__");
  std::vector<Ref> pending{Ref::borrow(&PyBaseObject_Type)};
  std::unordered_set<PyObject*> seen;
  while (name && subclasses_of && !pending.empty()) {
    const Ref type = std::move(pending.back());
    pending.pop_back();
    if (PyObject* members = reinterpret_cast<PyTypeObject*>(type.get())->tp_dict) {
      prevent(PyDict_GetItem(members, name.get()));
    }
    const Ref subclasses(PyObject_CallOneArg(subclasses_of.get(), type.get()));
    for (Py_ssize_t each = 0; subclasses && each < PyList_GET_SIZE(subclasses.get()); ++each) {
      PyObject* subclass = PyList_GET_ITEM(subclasses.get(), each);
      if (seen.insert(subclass).second) pending.push_back(Ref::borrow(subclass));
    }
    PyErr_Clear();
  }
}
#else
void prevent(PyObject* /*function*/) {}
void undo_all() {}
#endif

}  // namespace dapdbg::cpython::inlined_getitem
