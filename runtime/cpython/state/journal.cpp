#include "runtime/cpython/state/journal.hpp"

#include <pthread.h>
#include <unistd.h>

#include <ctime>

#include "runtime/cpython/capi/internals.h"
#include "runtime/cpython/state/post_mortems.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/link/connection.hpp"
#include "runtime/os/shared_memory.hpp"
#include "runtime/os/threads.hpp"

namespace dapdbg::cpython::journal {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

std::atomic<Journal*> current{nullptr};
/// Changes when `current` is given up, which makes every track and stage number stale.
std::atomic<std::uint32_t> generation{1};
std::atomic<bool> is_on{false};
std::atomic<bool> is_profiling{false};
bool has_no_room = false;
std::uint32_t shared_at = 0;  ///< `Connection::joins` when the adapter was given `current`.
Identity identity{};

struct Seat {
  Track* track;
  std::uint32_t generation;
  std::int32_t thread;
  OpenSample sample;  ///< The last one begun.
};
thread_local Seat seat{};
/// Its destructor frees a thread's track. That of a `thread_local` would also run at `exit`.
pthread_key_t seat_key;

/// It costs a fraction of the precise one, and is up to a tick behind.
std::int64_t coarse_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

void give_up() {
  current = nullptr;
  has_no_room = false;
  ++generation;
}

void leave_seat(void* /*value*/) {
  if (seat.generation == generation) engine::journal::release_track(*seat.track);
  seat = {};
}

void register_hooks() {
  pthread_key_create(&seat_key, leave_seat);
  // A fork from C runs none of Python's hooks, and its child must not write in the parent's.
  pthread_atfork(nullptr, nullptr, [] {
    give_up();
    identity = {.rank = identity.rank};
  });
}

/// Takes over the descriptor, if there is one. Without, only this process can read the journal.
void begin_in(int descriptor) {
  [[maybe_unused]] static const bool registered = (register_hooks(), true);
  auto* journal = static_cast<Journal*>(os::shared_memory::map(descriptor, sizeof(Journal)));
  has_no_room = journal == nullptr;
  if (journal != nullptr) journal->identity = identity;
  current = journal;
  if (runtime::Connection* link = session::connection()) {
    shared_at = runtime::Connection::joins();
    if (journal != nullptr && descriptor >= 0) {
      link->send(link::JournalShared{}, descriptor);
    } else if (const auto config = link->config(); config->recording || config->profiling) {
      session::warn(journal != nullptr
                        ? "dapdbg: a process could not share its journal, for lack of descriptors "
                          "or under `ulimit -f`. If it is killed, its last sample is not known."
                        : "dapdbg: a process has no memory for its journal, so its samples are "
                          "neither recorded nor timed.");
    }
  }
  if (descriptor >= 0) close(descriptor);
}

/// False if there is no journal to be had.
[[gnu::noinline]] bool take_seat(Meter& meter) {
  const Exclusive exclusive;
  Journal* journal = open();
  if (journal == nullptr) return false;
  if (meter.generation != generation) {
    meter.stage = engine::journal::find_stage(*journal, meter.kind, meter.loader, meter.name);
    meter.generation = generation;
  }
  if (seat.generation != generation) {
    thread_local Track unlisted{};
    const std::int32_t thread = os::this_thread();
    Track* track = engine::journal::claim_track(*journal, thread);
    unlisted.depth = 0;
    seat = {track != nullptr ? track : &unlisted, generation, thread, {}};
    pthread_setspecific(seat_key, &seat);
  }
  return true;
}

}  // namespace

const Journal* own() { return current; }

Journal* open() {
  const Exclusive exclusive;
  if (current == nullptr && is_on && !has_no_room) {
    begin_in(os::shared_memory::create(sizeof(Journal)));
  }
  return current;
}

void adopt(const char* path, ino_t inode) {
  const Exclusive exclusive;
  // What has been made already may hold a replay's state, so it stays.
  if (current != nullptr) return;
  if (const int descriptor = os::shared_memory::open(path, inode); descriptor >= 0) {
    begin_in(descriptor);
  }
}

void follow(const link::Config& config) {
  is_on = config.is_observed() || are_post_mortems_wanted;
  is_profiling = config.profiling;
  // The adapter forgets a journal with the link that it came by.
  if (current != nullptr && runtime::Connection::joins() != shared_at) give_up();
}

void identify(std::string_view name, std::int32_t worker, std::int32_t rank) {
  const Exclusive exclusive;
  identity = {.worker = std::max(worker + 1, 0), .rank = std::max(rank + 1, 0)};
  engine::journal::set_text(identity.name, name);
  if (Journal* journal = current) journal->identity = identity;
}

[[gnu::noinline]] std::int64_t detail::number_of_other(PyObject* value) {
  const std::string_view type = Py_TYPE(value)->tp_name;
  if (!PyLong_CheckExact(value) && !type.starts_with("numpy.int") &&
      !type.starts_with("numpy.uint")) {
    return kNone;
  }
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (number != -1 || (overflow == 0 && PyErr_Occurred() == nullptr)) return number;
  PyErr_Clear();
  return kNone;
}

Span::Span(Meter& meter, std::int64_t number) {
  if (!is_on.load(kRelaxed)) return;
  Seat& mine = seat;
  generation_ = generation.load(kRelaxed);
  if ((mine.generation != generation_ || meter.generation != generation_) && !take_seat(meter)) {
    return;
  }
  Track& track = *mine.track;
  depth_ = track.depth.load(kRelaxed);
  if (depth_ >= track.open.size()) return;
  Entry* outer = depth_ > 0 ? &track.open[depth_ - 1] : nullptr;
  const Kind kind = meter.kind;
  // Pinning calls itself for each part of a batch.
  if (kind == Kind::kPin && outer != nullptr && outer->stage == meter.stage) return;

  is_timed_ = kind >= Kind::kBatch || is_profiling.load(kRelaxed);
  const std::int64_t time = is_timed_ ? now() : coarse_now();
  Entry& entry = track.open[depth_];
  entry = {.begin = time,
           .number = number,
           .batch = kNone,
           .epoch = meter.epoch,
           .thread = mine.thread,
           .stage = meter.stage};
  if (outer != nullptr) {
    entry.batch = outer->batch;
    if (meter.epoch < 0) entry.epoch = outer->epoch;
    if (kind == Kind::kItem && outer->size > 0) entry.number = outer->number + outer->begun;
  }
  if (kind <= Kind::kItem) {
    track.last_sample = entry.number;
    mine.sample = {&entry, &meter, dapdbg_running_frame(PyThreadState_Get())};
    if (outer != nullptr) ++outer->begun;
  } else if (mine.sample.entry == &entry) {
    mine.sample = {};
  }
  if (kind == Kind::kSend) entry.batch = std::exchange(entry.number, kNone);
  track.progress = time;
  track.depth.store(depth_ + 1, std::memory_order_release);
  track_ = &track;
}

Span::~Span() {
  Entry* ended = entry();
  if (ended == nullptr) return;
  if (is_timed_) {
    track_->progress = ended->end = now();
  } else if (depth_ == 0) {
    track_->progress = coarse_now();
  }
  // Greenlets end their calls in any order, so this one may have been taken off already.
  if (track_->depth.load(kRelaxed) <= depth_) return;
  track_->depth.store(depth_, std::memory_order_release);
  ended->outcome = outcome_;

  const Exclusive exclusive;
  Journal* journal = current.load(kRelaxed);
  if (journal == nullptr) return;
  Stage& stage = journal->stages[ended->stage];
  ++stage.calls;
  if (outcome_ == Outcome::kFailed) ++stage.failures;
  if (is_timed_) engine::journal::add_timed(*journal, *ended);
}

Entry* Span::entry() const {
  const bool is_written = track_ != nullptr && generation_ == generation.load(kRelaxed);
  return is_written ? &track_->open[depth_] : nullptr;
}

void Span::add_indices(PyObject* indices, bool is_list) const {
  const Exclusive exclusive;
  Entry* batch = entry();
  if (batch == nullptr) return;
  auto& ring = current.load(kRelaxed)->indices;
  if (!is_list) {
    ring.append(number_of(indices));
  } else if (PyList_CheckExact(indices) && std::cmp_equal(PyList_GET_SIZE(indices), batch->size)) {
    for (std::uint32_t at = 0; at < batch->size; ++at) {
      ring.append(number_of(PyList_GET_ITEM(indices, at)));
    }
  } else {
    return;
  }
  batch->indices_end = static_cast<std::uint32_t>(ring.count.load(kRelaxed));
  batch->has_indices = true;
}

[[gnu::noinline]] void Span::note_failure() {
  const bool is_end =
      PyErr_Occurred() == nullptr || PyErr_ExceptionMatches(PyExc_StopIteration) != 0;
  outcome_ = is_end ? Outcome::kExhausted : Outcome::kFailed;
}

const Entry* innermost() {
  const Seat& mine = seat;
  if (mine.generation != generation.load(kRelaxed)) return nullptr;
  const std::uint32_t depth = mine.track->depth.load(kRelaxed);
  // In the last place, a stage may have others inside that are left out.
  return depth > 0 && depth < mine.track->open.size() ? &mine.track->open[depth - 1] : nullptr;
}

std::optional<OpenSample> open_sample() {
  const Entry* entry = innermost();
  return entry != nullptr && entry == seat.sample.entry ? std::optional(seat.sample) : std::nullopt;
}

}  // namespace dapdbg::cpython::journal
