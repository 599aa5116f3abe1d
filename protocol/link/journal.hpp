#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

/// What a process's pipelines are doing and have done, in memory that it shares with the adapter.
/// So it can be read without the GIL, and after the process has been killed.
///
/// runtime/engine/journal.hpp writes it. A reader uses the functions at the end of this file, which
/// take no lock and trust no number that they find. Times are nanoseconds on the host's monotonic
/// clock.
namespace dapdbg::link::journal {

/// For a number that does not apply, or an index that is not an integer.
inline constexpr std::int64_t kNone = std::numeric_limits<std::int64_t>::min();

/// Each says what an entry's `number` is.
enum class Kind : std::uint8_t {
  kSample,   ///< Its index, in the dataset under any `Subset`s.
  kItem,     ///< How many items the worker took from its stream before, in this epoch.
  kSamples,  ///< One call for all of a batch's samples, as `__getitems__` is.
  kCollate,
  kTask,  ///< A pool's task, a callback or a map function: its first argument, if an integer.
  kSend,  ///< Pickling what goes to another process.
  kPin,
  // These are always timed, and the others only while the job is profiled.
  kBatch,  ///< Around a batch's samples and collate: how many samples came before, as for an item.
  kWait,   ///< The consumer asks for a batch. With no workers, the batch is made inside.
  kStart,  ///< The consumer begins an epoch, and starts or resets the workers.
  kLast = kStart
};

enum class Outcome : std::uint8_t { kOpen, kDone, kFailed, kExhausted /* by StopIteration */ };

/// One call of a stage.
struct Entry {
  std::int64_t begin;  ///< Up to a clock tick early, if the call is not timed.
  std::int64_t end;
  std::int64_t number;
  std::int64_t batch;  ///< For a wait that is done, the one that it delivered.
  std::int32_t epoch;  ///< Or -1.
  std::int32_t thread;
  // For a batch.
  std::uint32_t size;
  std::uint32_t indices_end;  ///< Its indices lead up to this count of `Journal::indices`.
  std::uint32_t begun;        ///< How many of its samples have been begun.

  std::uint8_t stage;  ///< In `Journal::stages`.
  Outcome outcome;
  bool is_first;  ///< A wait for an epoch's first batch, or a worker's first batch of an epoch.
  bool has_indices;

  [[nodiscard]] std::int64_t duration() const { return end - begin; }
};

struct Total {
  std::int64_t count;
  std::int64_t nanoseconds;
};

/// One stage of one loader, over the life of the process.
struct Stage {
  Kind kind;
  std::int32_t loader;  ///< The same in a consumer and its workers. 0 where there is none.
  std::int64_t calls;   ///< That have ended, timed or not.
  std::int64_t failures;
  Total first;                   ///< The timed calls with `is_first`.
  Total rest;                    ///< The other timed calls.
  std::int64_t slow_enough;      ///< The shortest time in `slowest`.
  std::array<char, 160> name;    ///< The loader's, or else such as "task".
  std::array<Entry, 8> slowest;  ///< In no order. One that is `kOpen` is unused.
};

/// What one thread is in the middle of.
struct alignas(64) Track {
  std::atomic<std::int32_t> thread;  ///< 0 while the track is free.
  std::atomic<std::uint32_t> depth;
  std::int64_t progress;      ///< When a stage last began or ended.
  std::int64_t last_sample;   ///< The number of the last sample or item that was begun.
  std::array<Entry, 6> open;  ///< Outermost first. Calls inside the last are left out.
};

template <typename Item, std::size_t Size>
struct Ring {
  std::atomic<std::uint64_t> count;
  std::array<Item, Size> items;

  void append(const Item& item) {
    const std::uint64_t written = count.load(std::memory_order_relaxed);
    items[written % Size] = item;
    count.store(written + 1, std::memory_order_release);
  }
};

struct Identity {
  // Each is one more than its number, so that zero is none.
  std::int32_t worker;
  std::int32_t rank;
  std::array<char, 56> name;
};

/// It begins as zeros, and only the pages that are written take memory.
struct Journal {
  Identity identity;
  std::atomic<std::uint32_t> stage_count;
  std::atomic<std::uint32_t> track_count;  ///< No later track has been used.
  std::array<Track, 256> tracks;           ///< A thread that finds none free is only in the totals.
  std::array<Stage, 128> stages;           ///< Once they are used up, loaders share them.
  Ring<Entry, 2048> batches;               ///< Batches, waits and starts, as they end.
  Ring<Entry, 16384> steps;                ///< The other kinds, while they are timed.
  Ring<std::int64_t, 4096> indices;        ///< What the sampler gave for each batch.
  /// For what a replay needs. The journal does not look inside.
  alignas(4096) std::array<std::byte, std::size_t{4} << 20> annex;
};

// Reading.

/// An entry with what it refers to.
struct Work {
  Kind kind = Kind::kTask;
  std::string name;
  std::int32_t loader = 0;
  Entry entry{};
  std::vector<std::int64_t> indices;  ///< A batch's, unless they have been overwritten since.
};

struct ThreadSummary {
  std::int32_t thread = 0;
  std::int64_t progress = 0;
  std::optional<std::int64_t> last_sample;
  std::vector<Work> open;  ///< Outermost first.
};

struct Summary {
  std::string name;  ///< Such as "DataLoader worker 3", or empty.
  std::optional<std::int32_t> worker;
  std::optional<std::int32_t> rank;
  std::int64_t progress = 0;  ///< The latest of any thread's, ended threads too.
  std::vector<ThreadSummary> threads;
  std::vector<Work> recent;  ///< The last batches, waits and starts, oldest first.
};

std::int64_t now();
/// Such as "sample".
const char* name_of(Kind kind);
std::string name_of(const Stage& stage);

Summary summarize(const Journal& journal, std::size_t most_recent = 16);
/// By the numbers that entries have for them.
std::vector<Stage> stages_of(const Journal& journal);

/// Where a reader has got to in the two rings of entries.
struct Cursor {
  std::uint64_t batches = 0;
  std::uint64_t steps = 0;
  std::uint64_t lost = 0;  ///< Entries that were overwritten before they were read.
};
/// Each adds the entries that are new to `cursor`, in the order in which they ended.
void read_batches(const Journal& journal, Cursor& cursor, std::vector<Entry>& into);
void read_steps(const Journal& journal, Cursor& cursor, std::vector<Entry>& into);

}  // namespace dapdbg::link::journal
