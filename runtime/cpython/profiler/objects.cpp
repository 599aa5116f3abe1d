#include "runtime/cpython/profiler/objects.hpp"

#include <Python.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "runtime/cpython/sampler/snapshot.hpp"
#include "runtime/os/memory.h"

namespace dapdbg::cpython::objects {
namespace {

constexpr std::size_t kMostVariables = 64;

template <typename Layout>
std::optional<Layout> peek(Address address) {
  Layout copy;
  return dapdbg_read_memory(address, &copy, sizeof copy) ? std::optional(copy) : std::nullopt;
}

std::vector<Address> peek_pointers(Address first, std::size_t count) {
  std::vector<Address> pointers(count);
  if (!dapdbg_read_memory(first, static_cast<void*>(pointers.data()), count * sizeof first)) {
    pointers.clear();
  }
  return pointers;
}

/// In aligned pieces, since the text may end just before memory that cannot be read.
std::string read_c_string(const char* address) {
  constexpr std::size_t kLongest = 256;
  std::string text;
  std::array<char, 64> piece{};
  while (text.size() < kLongest) {
    const char* next = address + text.size();
    const std::size_t size = piece.size() - (reinterpret_cast<std::uintptr_t>(next) % piece.size());
    if (!dapdbg_read_memory(next, piece.data(), size)) return "";
    const std::string_view read(piece.data(), size);
    text += read.substr(0, read.find('\0'));
    if (read.find('\0') != std::string_view::npos) break;
  }
  return text;
}

/// The function is the first field of a `functools.partial`, whose layout has no header.
struct Partial {
  PyObject head;
  Address function;
};

}  // namespace

Address type_of(Address object) { return peek<PyObject>(object).value_or(PyObject{}).ob_type; }

std::string name_of_type(Address type) {
  const auto copy = peek<PyTypeObject>(type);
  const std::string name = copy ? read_c_string(copy->tp_name) : "";
  return name.substr(name.rfind('.') + 1);
}

bool is_callable(Address object) {
  const auto type = peek<PyTypeObject>(type_of(object));
  return type && type->tp_call != nullptr;
}

Address contents_of(Address object) {
  if (type_of(object) != &PyCell_Type) return object;
  return peek<PyCellObject>(object).value_or(PyCellObject{}).ob_ref;
}

std::vector<Address> items_of(Address object, std::size_t most) {
  const auto head = peek<PyVarObject>(object);
  const Address type = head ? head->ob_base.ob_type : nullptr;
  if (type == &PyDict_Type || type == &PyODict_Type) {
    std::vector<PeekedItem> items(most);
    items.resize(dapdbg_peek_items(object, items.data(), most));
    std::vector<Address> values(items.size());
    std::ranges::transform(items, values.begin(), &PeekedItem::value);
    return values;
  }
  if (!head || (type != &PyList_Type && type != &PyTuple_Type)) return {};
  const Address first = type == &PyTuple_Type
                            ? static_cast<const char*>(object) + offsetof(PyTupleObject, ob_item)
                            : Address{peek<PyListObject>(object).value_or(PyListObject{}).ob_item};
  return peek_pointers(first, std::min(static_cast<std::size_t>(head->ob_size), most));
}

std::vector<Address> variables_of(const PeekedFrame& frame) {
  const auto names = peek<PyVarObject>(frame.variable_names);
  const auto count = static_cast<std::size_t>(names ? names->ob_size : 0);
  std::vector<Address> variables = peek_pointers(frame.variables, std::min(count, kMostVariables));
  for (Address& each : variables) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    each = reinterpret_cast<Address>(reinterpret_cast<std::uintptr_t>(each) & ~std::uintptr_t{3});
  }
  return variables;
}

Callee callee_for(Address callable) {
  if (name_of_type(type_of(callable)) == "partial") {
    callable = peek<Partial>(callable).value_or(Partial{}).function;
  }
  Address self = nullptr;
  if (type_of(callable) == &PyMethod_Type) {
    const auto method = peek<PyMethodObject>(callable).value_or(PyMethodObject{});
    self = method.im_self;
    callable = method.im_func;
  }
  const Address type = type_of(callable);
  if (type == &PyFunction_Type) {
    const auto function = peek<PyFunctionObject>(callable).value_or(PyFunctionObject{});
    return {self, function.func_code, snapshot::read_string(function.func_name)};
  }
  if (type == &PyCFunction_Type || type == &PyCMethod_Type) {
    const auto function = peek<PyCFunctionObject>(callable).value_or(PyCFunctionObject{});
    const auto definition = peek<PyMethodDef>(function.m_ml);
    return {callable, nullptr, definition ? read_c_string(definition->ml_name) : ""};
  }
  return {callable, nullptr, name_of_type(type)};
}

}  // namespace dapdbg::cpython::objects
