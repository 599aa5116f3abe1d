#pragma once

#include <cstdint>
#include <string>

#include "protocol/link/fields.hpp"

/// What a process says of itself while `Config::profiling`. Times are nanoseconds on its host's
/// monotonic clock. clients/profiler/chunks.py has each of these structs, field for field.
namespace dapdbg::link {

/// One of the journal's stages. The structs below refer to it by its place in the chunk's list.
struct ProfileStage {
  std::string kind;
  std::int32_t loader = 0;
  std::string name;
  DAPDBG_FIELDS(kind, loader, name);
};

struct ProfileFrame {
  std::string function;
  std::string owner;  ///< The class of `self`.
  std::string place;  ///< Such as `Compose[2] Blur`, if its caller has it in a list.
  std::string path;
  std::int32_t line = 0;
  std::string callee;  ///< What an innermost frame is calling, where its source tells.
  bool user_code = false;
  DAPDBG_FIELDS(function, owner, place, path, line, callee, user_code);
};

struct ProfileThread {
  std::int32_t thread = 0;
  std::string name;
  std::int64_t cpu = 0;
  std::int64_t run_delay = 0;  ///< Ready to run, with no core.
  DAPDBG_FIELDS(thread, name, cpu, run_delay);
};

enum class ProfileState : std::uint8_t { kRunnable, kAsleep, kAwaitsGil, kLast = kAwaitsGil };

/// For how long a thread was seen with one stack.
struct ProfileCount {
  std::int32_t thread = 0;
  std::vector<std::int32_t> stages;  ///< Those that were open, outermost first.
  std::vector<std::int32_t> frames;  ///< Innermost first.
  ProfileState state = ProfileState::kRunnable;
  bool holds_gil = false;
  std::int64_t time = 0;
  DAPDBG_FIELDS(thread, stages, frames, state, holds_gil, time);
};

/// Where in its epoch a call came: the last is the one that raises `StopIteration`.
enum class EpochPart : std::uint8_t { kFirst, kMiddle, kEnd, kLast = kEnd };

/// One thread's calls of a stage, as the journal timed them.
struct ProfileTotal {
  std::int32_t stage = 0;
  std::int32_t thread = 0;
  EpochPart part = EpochPart::kMiddle;
  /// Samples and tasks are told apart by the number of bits in their microseconds.
  std::int32_t magnitude = 0;
  std::int64_t calls = 0;
  std::int64_t time = 0;
  std::int64_t between = 0;  ///< For waits: the time since the wait before, in the same epoch.
  std::int64_t samples = 0;  ///< For batches.
  DAPDBG_FIELDS(stage, thread, part, magnitude, calls, time, between, samples);
};

/// One call of a stage.
struct ProfileSpan {
  std::int32_t stage = 0;
  std::int32_t thread = 0;
  EpochPart part = EpochPart::kMiddle;
  std::int32_t epoch = -1;
  std::optional<std::int64_t> batch;
  std::optional<std::int64_t> number;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  DAPDBG_FIELDS(stage, thread, part, epoch, batch, number, begin, end);
};

/// What the runtime's Python side knows of a slow sample. Any text may be empty.
struct ProfileSource {
  std::int32_t thread = 0;
  std::int64_t begin = 0;
  std::string sample;  ///< Its `repr`.
  std::string source;
  std::string breakpoint;
  DAPDBG_FIELDS(thread, begin, sample, source, breakpoint);
};

struct ProfileSetting {
  std::int32_t loader = 0;
  std::string name;
  std::string value;  ///< Its `repr`.
  DAPDBG_FIELDS(loader, name, value);
};

/// A part of a second, complete in itself, so that a client can begin to listen at any time.
struct ProfileChunk {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t clock_offset = 0;  ///< To the time of day.
  std::string name;
  std::optional<std::int32_t> rank;
  std::int32_t millicores = 0;
  std::int64_t cpu = 0;  ///< Of all its threads, also those that run no Python.
  std::int64_t anonymous_bytes = 0;
  std::int64_t private_bytes = 0;  ///< 0 in most chunks, as it is slow to read.
  std::int64_t lost_calls = 0;     ///< They came faster than they were read.
  std::int64_t dropped_spans = 0;
  std::vector<ProfileStage> stages;
  std::vector<ProfileFrame> frames;
  std::vector<ProfileThread> threads;
  std::vector<ProfileCount> counts;
  std::vector<ProfileTotal> totals;
  std::vector<ProfileSpan> spans;
  std::vector<ProfileSpan> open;
  std::vector<ProfileSpan> slowest;
  std::vector<ProfileSource> sources;  ///< Also for the samples of an earlier or a later chunk.
  std::vector<ProfileSetting> settings;
  DAPDBG_FIELDS(begin, end, clock_offset, name, rank, millicores, cpu, anonymous_bytes,
                private_bytes, lost_calls, dropped_spans, stages, frames, threads, counts, totals,
                spans, open, slowest, sources, settings);
};

}  // namespace dapdbg::link
