#pragma once

#include <algorithm>
#include <memory>

#include "adapter/core/types.hpp"
#include "protocol/framing/text.hpp"
#include "protocol/recording/recording.hpp"

namespace dapdbg::recorder {

/// How to know the earlier failure that an exception repeats, such as a worker's in its parent.
struct Original {
  std::string text;                   ///< Has its `Failure::identity` in it.
  std::optional<std::int64_t> key;    ///< If it is the same object, its `Facts::key`.
  std::optional<std::int64_t> batch;  ///< The batch that it took the place of.
  std::optional<double> arrived;      ///< When the copy came.
  DAPDBG_FIELDS(text, key, batch, arrived);
};

/// What is known of a failure with no question asked. See `_pipeline/facts.py`.
struct Facts {
  std::string type;
  std::int64_t key = 0;
  recording::Frame frame;
  std::vector<recording::Variable> pipeline;
  bool ends_process = false;
  /// It may only be the news that another process has died, or does not answer.
  bool blames_others = false;
  std::vector<Original> originals;
  DAPDBG_FIELDS(type, key, frame, pipeline, ends_process, blames_others, originals);
};

/// One thread in depth. See `_inspector/capture.py`.
struct Capture {
  recording::Thread thread;
  std::optional<recording::Exception> exception;
  std::vector<recording::Source> sources;
  std::vector<std::string> notes;
  recording::RawJson replay;
  std::vector<std::string> environment;  ///< Only to be masked.
  DAPDBG_FIELDS(thread, exception, sources, notes, replay, environment);

  std::int32_t pid = 0;
  std::map<std::string, std::string> blobs;
  std::size_t bytes = 0;
};

/// What processes have loaded. See `_pipeline/inventory.py`.
struct Inventory {
  std::string python;
  std::vector<recording::Version> versions;
  std::vector<std::string> user_files;
  DAPDBG_FIELDS(python, versions, user_files);

  /// What this has already stays as it is.
  void add(const Inventory& more) {
    if (python.empty()) python = more.python;
    for (const recording::Version& each : more.versions) {
      if (std::ranges::count(versions, each.name, &recording::Version::name) == 0)
        versions.push_back(each);
    }
    for (const std::string& path : more.user_files) {
      if (std::ranges::count(user_files, path) == 0) user_files.push_back(path);
    }
  }
};

/// The whole job at one moment, with no variables.
struct Overview {
  std::vector<recording::Process> processes;
  recording::Memory memory;
  Inventory inventory;
  std::vector<std::string> notes;
};

/// A `link::Bookmark` with what follows it, as it was in a process's journal.
struct BookmarkCopy {
  std::int32_t pid = 0;
  std::string bytes;
};

/// Anything that a recording can be made for, with all that was learned of it in time.
struct Failure {
  recording::Cause cause;
  Facts facts;
  std::string identity;

  core::ProcessId process{};
  std::vector<core::ProcessId> ancestors;
  double joined = 0;  ///< When its process did.
  /// Its process as it was last seen, for when the overview came too late.
  recording::Process last_seen;
  /// The top-level process's, and where that was started.
  std::vector<std::string> command;
  std::string folder;
  std::vector<std::shared_ptr<const Inventory>> inventories;

  /// False for a process that has died, where its parent may well have meant it to.
  bool is_certain = true;
  /// For a death by a signal that a process of the job sent. It counts only if it ends the job.
  bool is_deliberate = false;
  /// When its thread went on, or its stall ended. Zero until then.
  double released = 0;
  std::vector<Capture> captures;
  std::vector<BookmarkCopy> bookmarks;
  std::shared_ptr<const Overview> overview;

  [[nodiscard]] bool is(std::string_view kind) const { return cause.kind == kind; }
};

/// The value in a row of a pipeline's position, or nothing.
inline std::string value_of(const std::vector<recording::Variable>& rows, std::string_view name) {
  const auto row = std::ranges::find(rows, name, &recording::Variable::name);
  return row != rows.end() ? row->value : "";
}

/// A task's argument is the one row that only the journal has.
inline void copy_argument(const std::vector<recording::Variable>& from,
                          std::vector<recording::Variable>& to) {
  const auto row = std::ranges::find(from, "argument", &recording::Variable::name);
  if (row != from.end() && value_of(to, row->name).empty()) to.push_back(*row);
}

inline std::optional<std::int64_t> batch_of(const Failure& failure) {
  return framing::parse_number<std::int64_t>(value_of(failure.facts.pipeline, "batch"));
}

}  // namespace dapdbg::recorder
