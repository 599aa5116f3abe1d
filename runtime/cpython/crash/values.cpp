#include "runtime/cpython/crash/values.hpp"

#include "runtime/cpython/capi/python.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <optional>

#include "runtime/cpython/sampler/peek.h"
#include "runtime/cpython/sampler/snapshot.hpp"
#include "runtime/os/memory.h"

namespace dapdbg::cpython::crash {
namespace {

constexpr std::size_t kMostMembers = 200;
constexpr std::size_t kMostShownItems = 8;
constexpr std::size_t kMostShownBytes = 64;

template <typename Struct>
std::optional<Struct> copy_of(const void* address, std::size_t offset = 0) {
  Struct copy;
  const void* start = address != nullptr ? static_cast<const char*>(address) + offset : nullptr;
  return dapdbg_read_memory(start, &copy, sizeof copy) ? std::optional(copy) : std::nullopt;
}

const void* pointer_in(const void* array, std::size_t index) {
  return copy_of<const void*>(array, index * sizeof(void*)).value_or(nullptr);
}

const void* type_of(const void* object) {
  return copy_of<const void*>(object, offsetof(PyObject, ob_type)).value_or(nullptr);
}

std::string name_of_type(const void* type) {
  const void* name = copy_of<const void*>(type, offsetof(PyTypeObject, tp_name)).value_or(nullptr);
  std::string text;
  // One at a time, since it may end just before memory does.
  while (const char letter = copy_of<char>(name, text.size()).value_or('\0')) {
    text += letter;
    if (text.size() == kMostShownBytes) break;
  }
  return text;
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

bool has_flag(const void* object, unsigned long flag) {
  const auto type = copy_of<PyTypeObject>(type_of(object));
  return type && (type->tp_flags & flag) != 0;
}

std::string hex(std::uintptr_t number, std::size_t least_digits = 1) {
  std::array<char, 2 * sizeof number> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr);
  return text.insert(0, least_digits - std::min(least_digits, text.size()), '0');
}

std::string quoted(std::string_view text, bool is_bytes) {
  std::string written = is_bytes ? "b'" : "'";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '\'' || letter == '\\') {
      written += {'\\', letter};
    } else if (letter == '\n') {
      written += "\\n";
    } else if (code < ' ' || code == 0x7F || (is_bytes && code > 0x7F)) {
      written += "\\x" + hex(code, 2);
    } else {
      written += letter;
    }
  }
  return written + "'";
}

std::string show_integer(const void* object) {
#if PY_VERSION_HEX >= 0x030C0000
  const auto tag = copy_of<std::uintptr_t>(object, offsetof(PyLongObject, long_value.lv_tag));
  const std::size_t count = tag.value_or(0) >> 3U;
  const bool is_negative = (tag.value_or(0) & 3U) == 2;
  const std::size_t first = offsetof(PyLongObject, long_value.ob_digit);
#else
  const Py_ssize_t size = copy_of<PyVarObject>(object).value_or(PyVarObject{}).ob_size;
  const auto count = static_cast<std::size_t>(std::abs(size));
  const bool is_negative = size < 0;
  const std::size_t first = offsetof(PyLongObject, ob_digit);
#endif
  std::uint64_t magnitude = 0;
  for (std::size_t place = count; place-- > 0;) {
    if (magnitude >> (64 - PyLong_SHIFT) != 0 || count > 64) return "<an int of over 64 bits>";
    magnitude = magnitude << PyLong_SHIFT |
                copy_of<digit>(object, first + (place * sizeof(digit))).value_or(0);
  }
  return (is_negative ? "-" : "") + std::to_string(magnitude);
}

std::string show_float(const void* object) {
  const double number = copy_of<double>(object, offsetof(PyFloatObject, ob_fval)).value_or(0);
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return text.find_first_of(".ena") == std::string::npos ? text + ".0" : text;
}

/// Nothing for an object that is made of others.
std::optional<std::string> show_scalar(const void* object) {
  const void* type = type_of(object);
  if (object == Py_None) return "None";
  if (type == &PyBool_Type) return object == Py_True ? "True" : "False";
  if (type == &PyLong_Type) return show_integer(object);
  if (type == &PyFloat_Type) return show_float(object);
  if (PeekedText text{}; dapdbg_peek_string(object, &text)) {
    const std::string letters = snapshot::read_string(object);
    const bool is_too_long = letters.empty() && text.length > 0;
    return is_too_long ? "<a str of " + std::to_string(text.length) + " characters>"
                       : quoted(letters, false);
  }
  if (PeekedText text{}; dapdbg_peek_bytes(object, &text)) {
    std::string bytes(std::min(text.length, kMostShownBytes), '\0');
    dapdbg_read_memory(text.data, bytes.data(), bytes.size());
    const bool is_cut = bytes.size() < text.length;
    return quoted(bytes, true) + (is_cut ? "… (" + std::to_string(text.length) + " bytes)" : "");
  }
  return std::nullopt;
}

struct Sequence {
  const void* items = nullptr;
  std::size_t size = 0;
  bool is_list = false;
};

std::optional<Sequence> as_sequence(const void* object) {
  const auto head = copy_of<PyVarObject>(object);
  const auto size = static_cast<std::size_t>(head ? head->ob_size : 0);
  if (has_flag(object, Py_TPFLAGS_LIST_SUBCLASS)) {
    const auto items = copy_of<const void*>(object, offsetof(PyListObject, ob_item));
    return Sequence{items.value_or(nullptr), size, true};
  }
  if (!has_flag(object, Py_TPFLAGS_TUPLE_SUBCLASS)) return std::nullopt;
  return Sequence{static_cast<const char*>(object) + offsetof(PyTupleObject, ob_item), size};
}

std::string show_sequence(const Sequence& sequence) {
  std::string text;
  for (std::size_t at = 0; at < std::min(sequence.size, kMostShownItems); ++at) {
    const void* item = pointer_in(sequence.items, at);
    text += at > 0 ? ", " : "";
    text += show_scalar(item).value_or("<" + name_of_type(type_of(item)) + ">");
  }
  if (sequence.size > kMostShownItems) text += ", … (" + std::to_string(sequence.size) + " items)";
  return sequence.is_list ? "[" + text + "]" : "(" + text + (sequence.size == 1 ? ",)" : ")");
}

/// The start of NumPy's `PyArrayObject_fields`, and of its `PyArray_Descr`, are part of its ABI.
Value describe_array(const void* object) {
  struct Fields {
    PyObject head;
    const void* data;
    int rank;
    const void* dimensions;
    const void* strides;
    const void* base;
    const void* dtype;
  };
  const Fields array = copy_of<Fields>(object).value_or(Fields{});
  std::string shape;
  for (int axis = 0; axis < std::min(array.rank, 64); ++axis) {
    const auto length = copy_of<Py_ssize_t>(array.dimensions, axis * sizeof(Py_ssize_t));
    shape += (axis > 0 ? ", " : "") + std::to_string(length.value_or(0));
  }
  shape = "(" + shape + (array.rank == 1 ? ",)" : ")");
  const std::string dtype =
      name_of_type(copy_of<const void*>(array.dtype, sizeof(PyObject)).value_or(nullptr));
  return {"ndarray " + std::string(last_part(dtype)) + " " + shape, "ndarray", shape};
}

bool has_attributes(const void* object) {
  const auto type = copy_of<PyTypeObject>(type_of(object));
  if (!type || (type->tp_flags & Py_TPFLAGS_HEAPTYPE) == 0 ||
      (type->tp_flags & Py_TPFLAGS_TYPE_SUBCLASS) != 0) {
    return false;
  }
  if (name_of_type(type_of(object)) == "_Environ") return false;  // No recording may hold it.
#if PY_VERSION_HEX >= 0x030B0000
  return (type->tp_flags & Py_TPFLAGS_MANAGED_DICT) != 0;
#else
  return type->tp_dictoffset > 0;
#endif
}

std::vector<PeekedItem> items_by(std::size_t (*peek)(const void*, PeekedItem*, std::size_t),
                                 const void* object) {
  std::vector<PeekedItem> items(kMostMembers);
  items.resize(peek(object, items.data(), items.size()));
  std::erase_if(items,
                [](PeekedItem item) { return item.key == nullptr || item.value == nullptr; });
  return items;
}

std::vector<Member> named(const std::vector<PeekedItem>& items, const char* separator) {
  std::vector<Member> members;
  for (const PeekedItem& item : items) {
    const std::string name = snapshot::read_string(item.key);
    if (name.empty() || (name.starts_with("__") && name.ends_with("__"))) continue;
    members.push_back({name, separator + name, item.value});
  }
  return members;
}

/// The tuples that name a frame's slots, in their order.
std::vector<const void*> slot_names(const PeekedFrame& frame) {
#if PY_VERSION_HEX >= 0x030B0000
  return {frame.variable_names};
#else
  const PyCodeObject code = copy_of<PyCodeObject>(frame.code).value_or(PyCodeObject{});
  return {frame.variable_names, code.co_cellvars, code.co_freevars};
#endif
}

const void* in_slot(const PeekedFrame& frame, std::size_t slot) {
  const auto bits = reinterpret_cast<std::uintptr_t>(pointer_in(frame.variables, slot));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* object = reinterpret_cast<const void*>(bits & ~std::uintptr_t{3});
  if (type_of(object) != &PyCell_Type) return object;
  return copy_of<const void*>(object, offsetof(PyCellObject, ob_ref)).value_or(nullptr);
}

}  // namespace

Value describe_value(const void* object) {
  const std::string full_name = name_of_type(type_of(object));
  const std::string type(last_part(full_name));
  if (type.empty()) return {"<unreadable>"};
  if (full_name == "numpy.ndarray") return describe_array(object);
  if (std::optional<std::string> text = show_scalar(object)) return {std::move(*text), type};
  if (const std::optional<Sequence> sequence = as_sequence(object)) {
    return {show_sequence(*sequence), type, "", sequence->size > 0};
  }
  if (has_flag(object, Py_TPFLAGS_DICT_SUBCLASS)) {
    const auto size = copy_of<Py_ssize_t>(object, offsetof(PyDictObject, ma_used)).value_or(0);
    return {"<" + type + " of " + std::to_string(size) + (size == 1 ? " item>" : " items>"), type,
            "", size > 0};
  }
  return {"<" + full_name + " at 0x" + hex(reinterpret_cast<std::uintptr_t>(object)) + ">", type,
          "", !members_of(object).empty()};
}

std::vector<Member> members_of(const void* object) {
  std::vector<Member> members;
  if (const std::optional<Sequence> sequence = as_sequence(object)) {
    for (std::size_t at = 0; at < std::min(sequence->size, kMostMembers); ++at) {
      const std::string index = std::to_string(at);
      members.push_back({index, "[" + index + "]", pointer_in(sequence->items, at)});
    }
  } else if (has_flag(object, Py_TPFLAGS_DICT_SUBCLASS)) {
    for (const PeekedItem& item : items_by(dapdbg_peek_items, object)) {
      const std::optional<std::string> key = show_scalar(item.key);
      members.push_back(
          {key ? *key : describe_value(item.key).text, key ? "[" + *key + "]" : "", item.value});
    }
  } else if (has_attributes(object)) {
    members = named(items_by(dapdbg_peek_attributes, object), ".");
  }
  return members;
}

const void* item_of(const void* sequence, std::int64_t index) {
  const Sequence found = as_sequence(sequence).value_or(Sequence{});
  const std::size_t at = static_cast<std::size_t>(index) + (index < 0 ? found.size : 0);
  return at < found.size ? pointer_in(found.items, at) : nullptr;
}

std::vector<Member> locals_of(const void* frame) {
  PeekedFrame peeked{};
  if (!dapdbg_peek_frame(frame, &peeked)) return {};
  if (snapshot::read_string(peeked.name) == "<module>") return globals_of(frame);
  std::vector<PeekedItem> slots;
  for (const void* tuple : slot_names(peeked)) {
    const Sequence names = as_sequence(tuple).value_or(Sequence{});
    for (std::size_t at = 0; at < names.size && slots.size() < kMostMembers; ++at) {
      slots.push_back({pointer_in(names.items, at), in_slot(peeked, slots.size())});
    }
  }
  std::erase_if(slots, [](PeekedItem slot) { return slot.value == nullptr; });
  return named(slots, "");
}

std::vector<Member> globals_of(const void* frame) {
  PeekedFrame peeked{};
  if (!dapdbg_peek_frame(frame, &peeked)) return {};
  return named(items_by(dapdbg_peek_items, peeked.globals), "");
}

}  // namespace dapdbg::cpython::crash
