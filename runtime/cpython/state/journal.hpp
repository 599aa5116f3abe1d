#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <sys/types.h>

#include <vector>

#include "protocol/link/config.hpp"
#include "runtime/engine/journal.hpp"

/// This process's journal. It is made when a stage is first entered while the job is observed, and
/// a forked child makes its own. Functions need the GIL unless they say otherwise.
namespace dapdbg::cpython::journal {

using namespace link::journal;  // NOLINT(*-using-namespace): this is the other half of it.

/// Null if there is none yet. It stays mapped, but another takes its place after a fork, or when
/// the process joins again. Any thread, with or without the GIL.
const Journal* own();
/// The same, made now if the job is observed.
Journal* open();
/// Takes the one that the parent has made for this process, so that the parent can read it too.
void adopt(const char* path, ino_t inode);

void follow(const link::Config& config);
/// Negative numbers stand for none.
void identify(std::string_view name, std::int32_t worker, std::int32_t rank);

/// What the journal calls one stage, for one epoch of one loader.
struct Meter {
  Kind kind = Kind::kTask;
  std::string name;
  std::int32_t loader = 0;
  std::int32_t epoch = -1;  ///< Or else that of the stage around it.
  /// Which of a call's arguments gives its number, or for `kSend` its batch.
  Py_ssize_t argument = -1;

  // Where it is in the journal of that generation.
  std::uint32_t generation = 0;
  std::uint8_t stage = 0;

  // See sample_fields.hpp.
  Ref fields;
  std::int32_t fields_thread = 0;
  std::vector<Ref> code_without_reader;
};

namespace detail {
std::int64_t number_of_other(PyObject* value);
}

/// An `int` or one of NumPy's, or else `kNone`. It runs no Python code.
inline std::int64_t number_of(PyObject* value) {
  const auto small = small_int(value);
  return small ? *small : detail::number_of_other(value);
}

/// One call of a stage, on the calling thread's track. It does nothing in an unobserved job.
class Span : Scoped {
 public:
  Span(Meter& meter, std::int64_t number);
  ~Span();

  /// Null where nothing is written. Not to be kept across a call, which may fork.
  [[nodiscard]] Entry* entry() const;
  /// For a batch: notes what the sampler gave, which is a list or a single index.
  void add_indices(PyObject* indices, bool is_list) const;
  /// Returns `result`, which is null if the call has raised.
  PyObject* end_with(PyObject* result) {
    if (result == nullptr) note_failure();
    return result;
  }

 private:
  void note_failure();

  Track* track_ = nullptr;
  std::uint32_t depth_ = 0;
  std::uint32_t generation_ = 0;
  bool is_timed_ = false;
  Outcome outcome_ = Outcome::kDone;
};

/// The calling thread's innermost stage, or null.
const Entry* innermost();

struct OpenSample {
  const Entry* entry;
  Meter* meter;
  const void* caller;  ///< The frame that asked for it.
};
/// The same, if that is a sample or an item.
std::optional<OpenSample> open_sample();

}  // namespace dapdbg::cpython::journal
