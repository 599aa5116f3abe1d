#include "runtime/cpython/module/bookmarks.hpp"

#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <span>
#include <vector>

#include "protocol/link/bookmark.hpp"
#include "runtime/os/memory.h"

namespace dapdbg::cpython::bookmarks {
namespace {

using link::Bookmark;

/// Writes a value with one tag byte before each part. clients/replay/bookmarks.py reads it.
class InputWriter {
 public:
  explicit InputWriter(std::span<char> room) : room_(room) {}

  /// Returns the size, which is 0 for a value that is not plain or does not fit.
  std::size_t write(PyObject* value) { return add(value, 0) ? used_ : 0; }

 private:
  static constexpr int kDeepest = 4;

  bool add(PyObject* value, int depth) {
    if (const auto number = small_int(value)) return put('i', static_cast<std::int32_t>(*number));
    if (PyList_CheckExact(value)) {
      const Ref items = kFreeThreaded ? Ref(PyList_AsTuple(value)) : Ref::borrow(value);
      return items && add_items('l', items.get(), depth);
    }
    if (PyTuple_CheckExact(value)) return add_items('t', value, depth);
    if (PyUnicode_CheckExact(value)) return add_text(value);
    if (PyFloat_CheckExact(value)) return put('d', PyFloat_AS_DOUBLE(value));
    if (PyBool_Check(value)) return put('b', value == Py_True);
    if (value == Py_None) return put('n', false);
    // Samplers often give NumPy's integers. Any other `__index__` may be the program's code.
    if (!PyLong_CheckExact(value) && std::strncmp(Py_TYPE(value)->tp_name, "numpy.int", 9) != 0) {
      return false;
    }
    const std::int64_t number = PyLong_AsLongLong(value);
    return PyErr_Occurred() == nullptr && put('q', number);
  }

  bool add_items(char tag, PyObject* items, int depth) {
    const Py_ssize_t count = PySequence_Fast_GET_SIZE(items);
    if (depth == kDeepest || !has_room(count) || !put(tag, static_cast<std::uint32_t>(count))) {
      return false;
    }
    for (PyObject* item : std::span(PySequence_Fast_ITEMS(items), count)) {
      if (!add(item, depth + 1)) return false;
    }
    return true;
  }

  bool add_text(PyObject* string) {
    if (!has_room(PyUnicode_GET_LENGTH(string))) return false;
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(string, &size);
    return text != nullptr && put('s', static_cast<std::uint32_t>(size)) && append(text, size);
  }

  template <typename Value>
  bool put(char tag, Value value) {
    return append(&tag, 1) && append(&value, sizeof value);
  }

  bool append(const void* bytes, std::size_t size) {
    if (!has_room(size)) return false;
    std::memcpy(room_.data() + used_, bytes, size);
    used_ += size;
    return true;
  }

  [[nodiscard]] bool has_room(std::size_t size) const { return size <= room_.size() - used_; }

  std::span<char> room_;
  std::size_t used_ = 0;
};

/// One piece of a generator's state: bytes in memory, or an attribute that is a float or None.
struct Piece {
  Ref owner;
  Ref attribute;
  const char* address = nullptr;
  std::size_t size = sizeof(double);

  /// `is_update` says that `copy` has an earlier state of this same piece.
  void copy_to(char* copy, bool is_update) const {
    // A Mersenne Twister replaces all of its 624 words at once, and only every 624 draws. Its
    // position is at one end.
    constexpr std::size_t kEnd = 48;
    if (attribute) {
      const Ref value(PyObject_GetAttr(owner.get(), attribute.get()));
      const double number =
          value && PyFloat_Check(value.get()) ? PyFloat_AS_DOUBLE(value.get()) : std::nan("");
      std::memcpy(copy, &number, sizeof number);
    } else if (is_update && size > 4 * kEnd && std::memcmp(copy + kEnd, address + kEnd, 16) == 0) {
      std::memcpy(copy, address, kEnd);
      std::memcpy(copy + size - kEnd, address + size - kEnd, kEnd);
    } else {
      std::memcpy(copy, address, size);
    }
  }
};

class Writer {
 public:
  Writer(PyObject* slots, PyObject* survey, std::size_t most_input)
      : slots_(Ref::borrow(slots)), survey_(Ref::borrow(survey)), most_input_(most_input) {}

  /// False only for the program's own exception, such as Ctrl-C in the survey.
  bool write(PyObject* input, std::int64_t number) {
    if (count_ == next_survey_ && !survey()) return false;
    const std::int64_t count = count_++;
    if (survey_id_ == 0) return true;

    const std::span<char> slot = next_slot();
    auto& header = *reinterpret_cast<Bookmark*>(slot.data());
    const bool is_update = header.survey == survey_id_;
    header.order = 0;
    std::atomic_signal_fence(std::memory_order_release);  // The process may be killed meanwhile.
    char* next = slot.data() + sizeof header;
    if (!is_update) std::memcpy(next, description_.data(), description_.size());
    next += description_.size();
    for (const Piece& piece : pieces_)
      piece.copy_to(std::exchange(next, next + piece.size), is_update);
    const auto room = std::min<std::size_t>(most_input_, slot.data() + slot.size() - next);
    const std::size_t input_size = input != nullptr ? InputWriter({next, room}).write(input) : 0;
    PyErr_Clear();
    header = {.survey = survey_id_,
              .count = count,
              .number = number,
              .description_size = static_cast<std::uint32_t>(description_.size()),
              .state_size = static_cast<std::uint32_t>(state_size_),
              .input_size = static_cast<std::uint32_t>(input_size)};
    std::atomic_signal_fence(std::memory_order_release);
    header.order = ++last_id_;
    return true;
  }

 private:
  std::span<char> next_slot() {
    const Py_buffer* buffer = PyMemoryView_GET_BUFFER(slots_.get());
    if (offset_ + Bookmark::kSlotSize > static_cast<std::size_t>(buffer->len)) offset_ = 0;
    char* slot = static_cast<char*>(buffer->buf) + offset_;
    offset_ += Bookmark::kSlotSize;
    return {slot, Bookmark::kSlotSize};
  }

  /// Repeated ever more rarely, since a program may make a generator only once it needs one.
  bool survey() {
    constexpr std::int64_t kGrowth = 16;
    next_survey_ = std::max<std::int64_t>(next_survey_, 1) * kGrowth;
    const SuppressTracing untraced;
    const Ref found(PyObject_CallNoArgs(survey_.get()));
    if (!found) return false;
    survey_id_ = take(found.get()) ? ++last_id_ : 0;
    PyErr_Clear();
    return true;
  }

  bool take(PyObject* found) {
    PyObject* description = nullptr;
    PyObject* pieces = nullptr;
    if (PyArg_ParseTuple(found, "SO!", &description, &PyList_Type, &pieces) == 0) return false;
    description_ = bytes_in(description);
    pieces_.clear();
    state_size_ = 0;
    for (PyObject* each : std::span(PySequence_Fast_ITEMS(pieces), PyList_GET_SIZE(pieces))) {
      PyObject* owner = nullptr;
      PyObject* where = nullptr;
      Py_ssize_t size = 0;
      if (PyArg_ParseTuple(each, "OOn", &owner, &where, &size) == 0) return false;
      Piece& piece = pieces_.emplace_back(Piece{.owner = Ref::borrow(owner)});
      if (PyUnicode_Check(where)) {
        piece.attribute = Ref::borrow(where);
      } else {
        piece.address = static_cast<const char*>(PyLong_AsVoidPtr(where));
        piece.size = static_cast<std::size_t>(size);
      }
      state_size_ += piece.size;
    }
    return PyErr_Occurred() == nullptr &&
           sizeof(Bookmark) + description_.size() + state_size_ <= Bookmark::kSlotSize;
  }

  static inline std::atomic<std::uint64_t> last_id_ = 0;

  Ref slots_;
  Ref survey_;
  std::size_t most_input_;
  std::size_t offset_ = 0;
  std::int64_t count_ = 0;
  std::int64_t next_survey_ = 0;
  std::uint64_t survey_id_ = 0;  ///< 0 while there is nothing to write.
  std::string description_;
  std::vector<Piece> pieces_;
  std::size_t state_size_ = 0;
};

struct Bookmarker {
  PyObject_HEAD vectorcallfunc call;
  Writer* writer;
};

PyObject* mark(PyObject* self, PyObject* const* arguments, std::size_t flags, PyObject* /*names*/) {
  if (PyVectorcall_NARGS(flags) != 2) return PyErr_Format(PyExc_TypeError, "expected 2 arguments");
  PyObject* second = arguments[1];
  const bool has_keywords = PyDict_Check(second) && PyDict_GET_SIZE(second) > 0;
  Writer& writer = *reinterpret_cast<Bookmarker*>(self)->writer;
  if (!writer.write(has_keywords ? nullptr : arguments[0], small_int(second).value_or(-1))) {
    return nullptr;
  }
  Py_RETURN_NONE;
}

PyObject* create_bookmarker(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* slots = nullptr;
  PyObject* survey = nullptr;
  Py_ssize_t most_input = 0;
  if (PyArg_ParseTuple(arguments, "O!On", &PyMemoryView_Type, &slots, &survey, &most_input) == 0) {
    return nullptr;
  }
  const Py_buffer* buffer = PyMemoryView_GET_BUFFER(slots);
  if (buffer->readonly != 0 || std::cmp_less(buffer->len, Bookmark::kSlotSize)) {
    return PyErr_Format(PyExc_ValueError, "expected room for a bookmark");
  }
  auto* self = PyObject_New(Bookmarker, type);
  if (self == nullptr) return nullptr;
  self->call = mark;
  self->writer = new Writer(slots, survey, static_cast<std::size_t>(most_input));
  return reinterpret_cast<PyObject*>(self);
}

void destroy_bookmarker(PyObject* self) {
  delete reinterpret_cast<Bookmarker*>(self)->writer;
  PyObject_Free(self);
}

PyObject* read_memory(PyObject* /*module*/, PyObject* arguments) {
  PyObject* address = nullptr;
  Py_ssize_t size = 0;
  if (PyArg_ParseTuple(arguments, "O!n", &PyLong_Type, &address, &size) == 0) return nullptr;
  const void* start = PyLong_AsVoidPtr(address);
  Ref copy(PyErr_Occurred() == nullptr ? PyBytes_FromStringAndSize(nullptr, size) : nullptr);
  if (copy && !dapdbg_read_memory(start, PyBytes_AS_STRING(copy.get()), size)) {
    return PyErr_Format(PyExc_OSError, "cannot read this process's own memory");
  }
  return copy.release();
}

}  // namespace

bool add_to(PyObject* module) {
  static std::array functions{PyMethodDef{"read_memory", read_memory, METH_VARARGS, nullptr},
                              PyMethodDef{}};
  static PyTypeObject type = blank_type("dapdbg._runtime.Bookmarker", sizeof(Bookmarker));
  type.tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  type.tp_vectorcall_offset = offsetof(Bookmarker, call);
  type.tp_call = PyVectorcall_Call;
  type.tp_new = create_bookmarker;
  type.tp_dealloc = destroy_bookmarker;
  return PyModule_AddType(module, &type) == 0 &&
         PyModule_AddFunctions(module, functions.data()) == 0;
}

}  // namespace dapdbg::cpython::bookmarks
