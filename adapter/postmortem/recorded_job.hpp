#pragma once

#include <filesystem>

#include "protocol/recording/recording.hpp"

/// Looking at a job after the fact, from its recordings alone.
namespace dapdbg::postmortem {

/// One host's recording.
struct Part {
  /// Gives each frame its `code`, and each process a main thread.
  Part(std::filesystem::path path, recording::Recording read);

  /// Those that the cause names. Null if there is none.
  [[nodiscard]] const recording::Process* failed_process() const;
  [[nodiscard]] const recording::Thread* failed_thread() const;

  std::filesystem::path file;
  recording::Recording recording;
};

struct RecordedJob {
  /// At least one. The earliest failure that ended the job comes first, and snapshots last.
  std::vector<Part> parts;
  std::vector<std::string> warnings;  ///< For each file in the folder that was passed over.
};

/// A file, or a folder's newest recording together with those of the same run on other hosts.
/// Throws `recording::Error`.
RecordedJob open(const std::filesystem::path& path);

const recording::Scope* find_scope(const recording::Frame& frame, std::string_view name);

/// A module's globals are recorded once, in one of its frames, and the others share them.
std::vector<const recording::Scope*> scopes_of(const recording::Frame& frame,
                                               const recording::Thread& thread);

/// The frame that a person looks at first: the innermost in the user's Python code, or else the
/// innermost in any. Null if there is none.
const recording::Frame* users_frame(const recording::Thread& thread);

}  // namespace dapdbg::postmortem
