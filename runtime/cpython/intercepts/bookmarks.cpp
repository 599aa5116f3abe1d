#include "runtime/cpython/intercepts/bookmarks.hpp"

#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "protocol/link/bookmark.hpp"
#include "runtime/cpython/intercepts/intercept.hpp"
#include "runtime/cpython/state/journal.hpp"
#include "runtime/os/memory.h"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython::bookmarks {
namespace {

using link::Bookmark;
using Tag = Bookmark::Tag;
using Values = std::span<PyObject* const>;

/// The least time between two saves of the state. One takes well under a hundredth of this.
constexpr std::int64_t kSaveNanoseconds = 50'000;
/// The annex has this many slots for loaders, and then as many for threads.
constexpr std::size_t kSlots = sizeof(journal::Journal::annex) / Bookmark::kSlotSize / 2;

/// Each method is false for a value that is not simple, or does not fit. None runs Python code.
class InputWriter {
 public:
  explicit InputWriter(std::span<char> room) : room_(room) {}

  bool add(PyObject* value, int depth = 0) {
    if (const auto number = small_int(value)) {
      return put(Tag::kInt32, static_cast<std::int32_t>(*number));
    }
    if (PyList_CheckExact(value)) {
      const Ref items = kFreeThreaded ? Ref(PyList_AsTuple(value)) : Ref::borrow(value);
      return items && add_items(Tag::kList, items_of(items.get()), depth);
    }
    if (PyTuple_CheckExact(value)) return add_items(Tag::kTuple, items_of(value), depth);
    if (PyUnicode_CheckExact(value)) return add_text(value);
    if (PyFloat_CheckExact(value)) {
      const double number = PyFloat_AS_DOUBLE(value);
      return std::isfinite(number) && put(Tag::kDouble, number);
    }
    if (PyBool_Check(value)) return put(Tag::kBool, value == Py_True);
    if (value == Py_None) return put(Tag::kNone, false);
    // Samplers often give NumPy's integers.
    const std::int64_t number = journal::number_of(value);
    return number != journal::kNone && put(Tag::kInt64, number);
  }

  bool add_items(Tag tag, Values items, int depth = 0) {
    if (depth == Bookmark::kDeepest || !has_room(items.size())) return false;
    if (!put(tag, static_cast<std::uint32_t>(items.size()))) return false;
    for (PyObject* item : items) {
      if (!add(item, depth + 1)) return false;
    }
    return true;
  }

  [[nodiscard]] std::size_t size() const { return used_; }

 private:
  static Values items_of(PyObject* sequence) {
    return {PySequence_Fast_ITEMS(sequence),
            static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence))};
  }

  bool add_text(PyObject* string) {
    if (!has_room(static_cast<std::size_t>(PyUnicode_GET_LENGTH(string)))) return false;
    Py_ssize_t signed_size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(string, &signed_size);
    const auto size = static_cast<std::uint32_t>(signed_size);
    if (text == nullptr || !put(Tag::kText, size) || !has_room(size)) return false;
    std::memcpy(&room_[std::exchange(used_, used_ + size)], text, size);
    return true;
  }

  template <typename Value>
  bool put(Tag tag, Value value) {
    if (!has_room(1 + sizeof value)) return false;
    char* next = room_.data() + std::exchange(used_, used_ + 1 + sizeof value);
    *next = static_cast<char>(tag);
    std::memcpy(next + 1, &value, sizeof value);
    return true;
  }

  [[nodiscard]] bool has_room(std::size_t size) const { return size < room_.size() - used_; }

  std::span<char> room_;
  std::size_t used_ = 0;
};

/// A batch's indices, or a call's arguments, or neither.
struct Input {
  PyObject* indices = nullptr;
  const Arguments* arguments = nullptr;

  /// Returns the size, which is 0 if it cannot be written.
  [[nodiscard]] std::size_t write_to(std::span<char> room) const {
    InputWriter writer(room);
    const bool is_positional = arguments != nullptr && arguments->names == nullptr;
    const auto count = static_cast<std::size_t>(is_positional ? arguments->count() : 0);
    if (is_positional ? writer.add_items(Tag::kTuple, {arguments->values, count})
                      : indices != nullptr && writer.add(indices)) {
      return writer.size();
    }
    PyErr_Clear();
    return 0;
  }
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
      if (!value) PyErr_Clear();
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

std::atomic<std::uint64_t> last_id{0};

/// What the generators are, as Python code has last found.
struct Survey {
  std::uint64_t id = 0;  ///< 0 if there is nothing to write.
  std::string description;
  std::vector<Piece> pieces;
  std::size_t state_size = 0;

  static Survey from(PyObject* found) {
    PyObject* description = nullptr;
    PyObject* pieces = nullptr;
    if (PyArg_ParseTuple(found, "SO!", &description, &PyList_Type, &pieces) == 0) return {};
    Survey survey{.id = ++last_id, .description = bytes_in(description)};
    for (Py_ssize_t at = 0; at < PyList_GET_SIZE(pieces); ++at) {
      PyObject* owner = nullptr;
      PyObject* where = nullptr;
      Py_ssize_t size = 0;
      if (PyArg_ParseTuple(PyList_GET_ITEM(pieces, at), "OOn", &owner, &where, &size) == 0) {
        return {};
      }
      Piece& piece = survey.pieces.emplace_back(Piece{.owner = Ref::borrow(owner)});
      if (PyUnicode_Check(where)) {
        piece.attribute = Ref::borrow(where);
      } else {
        piece.address = static_cast<const char*>(PyLong_AsVoidPtr(where));
        piece.size = static_cast<std::size_t>(size);
      }
      survey.state_size += piece.size;
    }
    const std::size_t size = sizeof(Bookmark) + survey.description.size() + survey.state_size;
    const bool fits = size + sizeof(Bookmark::Work) <= Bookmark::kSlotSize;
    return fits && PyErr_Occurred() == nullptr ? std::move(survey) : Survey{};
  }
};

/// Some of the slots for loaders. Those that were given back last are taken last, and once all are
/// taken they are shared.
class Ring : Scoped {
 public:
  explicit Ring(std::size_t size) {
    static std::size_t next = 0;
    for (std::size_t tried = 0; slots_.size() < size; ++tried) {
      const std::size_t slot = next++ % kSlots;
      if (users_[slot] > 0 && tried < kSlots) continue;
      ++users_[slot];
      slots_.push_back(slot);
    }
  }
  ~Ring() {
    for (const std::size_t slot : slots_) --users_[slot];
  }

  [[nodiscard]] std::size_t slot() const { return slots_[place_]; }
  void advance() { place_ = place_ + 1 < slots_.size() ? place_ + 1 : 0; }

 private:
  static inline std::array<std::atomic<int>, kSlots> users_{};
  std::vector<std::size_t> slots_;
  std::size_t place_ = 0;
};

/// The calling thread's.
struct Seat {
  const journal::Journal* journal;
  std::int32_t thread;
  std::size_t slot;

  static const Seat& in(const journal::Journal* journal, bool needs_slot) {
    static std::size_t taken = 0;
    thread_local Seat seat{};
    if (seat.journal != journal) seat = {journal, os::this_thread(), 0};  // As after a fork.
    if (needs_slot && seat.slot == 0) seat.slot = kSlots + (taken++ % kSlots);
    return seat;
  }
};

struct Bookmarker {
  vectorcallfunc vectorcall = nullptr;
  Ref find_generators;
  std::unique_ptr<Ring> ring;  ///< Without one, each thread writes to its own slot.
  std::size_t most_input = 0;
  std::uint64_t id = ++last_id;
  std::int64_t count = 0;
  std::int64_t next_survey = 0;
  Survey survey;

  int traverse(visitproc visit, void* arg) const { return visit_each(visit, arg, find_generators); }

  /// False only for the program's own exception, such as Ctrl-C in the survey.
  bool mark(const Input& input, std::int64_t number) {
    const Exclusive exclusive;
    if (count >= next_survey && !look_again()) return false;
    journal::Journal* journal = survey.id != 0 ? journal::open() : nullptr;
    if (journal != nullptr) write(*journal, input, number);
    ++count;
    return true;
  }

 private:
  /// Ever more rarely, since a program may make a generator only once it needs one.
  bool look_again() {
    constexpr std::int64_t kGrowth = 16;
    const SuppressTracing untraced;
    const Ref found(PyObject_CallNoArgs(find_generators.get()));
    if (!found) return false;
    next_survey = std::max<std::int64_t>(count, 1) * kGrowth;
    Survey newer = Survey::from(found.get());
    PyErr_Clear();
    std::swap(survey, newer);
    return true;
  }

  void write(journal::Journal& journal, const Input& input, std::int64_t number) {
    const Seat& seat = Seat::in(&journal, !ring);
    const auto bookmark_in_hand = [&]() -> Bookmark& {
      const std::size_t slot = ring ? ring->slot() : seat.slot;
      return *reinterpret_cast<Bookmark*>(&journal.annex[slot * Bookmark::kSlotSize]);
    };
    const std::int64_t now = journal::now();
    Bookmark& last = bookmark_in_hand();
    const bool is_fresh = last.survey == survey.id && last.thread == seat.thread &&
                          now - last.time < kSaveNanoseconds;
    if (is_fresh && add_work(last, input, number, false)) return;

    if (ring) ring->advance();
    Bookmark& bookmark = bookmark_in_hand();
    save_state(bookmark);
    bookmark.count = count;
    bookmark.thread = seat.thread;
    // Work whose input is missing cannot be done again, so none may follow it.
    bookmark.time = add_work(bookmark, input, number, true) ? now : 0;
    std::atomic_ref(bookmark.order).store(++last_id, std::memory_order_release);
  }

  void save_state(Bookmark& bookmark) const {
    std::atomic_ref(bookmark.order).store(0, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_release);
    const bool is_update = bookmark.survey == survey.id;
    char* next = reinterpret_cast<char*>(&bookmark + 1);
    if (!is_update) survey.description.copy(next, survey.description.size());
    next += survey.description.size();
    for (const Piece& piece : survey.pieces) {
      piece.copy_to(std::exchange(next, next + piece.size), is_update);
    }
    bookmark.writer = id;
    bookmark.survey = survey.id;
    bookmark.description_size = static_cast<std::uint32_t>(survey.description.size());
    bookmark.state_size = static_cast<std::uint32_t>(survey.state_size);
    bookmark.work_size = 0;
  }

  /// Returns whether its input could be written. Only the first is added without that.
  bool add_work(Bookmark& bookmark, const Input& input, std::int64_t number, bool is_first) const {
    const std::size_t start = bookmark.size() + sizeof(Bookmark::Work);
    if (start > Bookmark::kSlotSize) return false;
    char* room = reinterpret_cast<char*>(&bookmark) + start;
    const Bookmark::Work work{
        number, input.write_to({room, std::min(most_input, Bookmark::kSlotSize - start)})};
    if (work.input_size == 0 && !is_first) return false;
    std::memcpy(room - sizeof work, &work, sizeof work);
    const auto size = static_cast<std::uint32_t>(sizeof work + work.input_size);
    std::atomic_ref(bookmark.work_size).store(bookmark.work_size + size, std::memory_order_release);
    return work.input_size > 0;
  }
};

using Type = NativeType<Bookmarker>;

PyObject* call_bookmarker(PyObject* self, PyObject* const* values, std::size_t count,
                          PyObject* names) {
  const bool is_batch = Arguments{values, count, names}.are(2);
  const Input input{.indices = is_batch ? values[0] : nullptr};
  if (!Type::of(self).mark(input, is_batch ? small_int(values[1]).value_or(-1) : -1)) {
    return nullptr;
  }
  Py_RETURN_NONE;
}

PyObject* create_bookmarker(PyTypeObject* /*type*/, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* survey = nullptr;
  unsigned char kept = 0;
  int most_input = 0;
  if (PyArg_ParseTuple(arguments, "Obi", &survey, &kept, &most_input) == 0) return nullptr;
  const Exclusive exclusive;
  return Type::make({.vectorcall = call_bookmarker,
                     .find_generators = Ref::borrow(survey),
                     .ring = kept > 0 ? std::make_unique<Ring>(kept) : nullptr,
                     .most_input = static_cast<std::size_t>(most_input)});
}

PyObject* bookmarking(PyObject* /*module*/, PyObject* arguments) {
  const auto run = [](const NativeHook& self, const Call& call, const Arguments& given) {
    return Type::of(self[0]).mark({.arguments = &given}, -1) ? call.proceed(given) : nullptr;
  };
  if (PyObject* each = nullptr; PyArg_ParseTuple(arguments, "O!", Type::type(), &each) == 0) {
    return nullptr;
  }
  return NativeType<NativeHook>::make({run, Ref::borrow(arguments)});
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
  static std::array members{
      Type::member("__vectorcalloffset__", T_PYSSIZET, offsetof(Bookmarker, vectorcall), READONLY),
      PyMemberDef{}};
  static std::array functions{PyMethodDef{"bookmarking", bookmarking, METH_VARARGS, nullptr},
                              PyMethodDef{"read_memory", read_memory, METH_VARARGS, nullptr},
                              PyMethodDef{}};
  return Type::add_to(
             module, "dapdbg._runtime.Bookmarker",
             {type_slot(Py_tp_new, create_bookmarker), type_slot(Py_tp_call, PyVectorcall_Call),
              type_slot(Py_tp_members, members.data())},
             Py_TPFLAGS_HAVE_VECTORCALL) &&
         PyModule_AddFunctions(module, functions.data()) == 0;
}

}  // namespace dapdbg::cpython::bookmarks
