#include "adapter/postmortem/recorded_job.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "adapter/postmortem/sources.hpp"
#include "protocol/recording/file.hpp"
#include "protocol/recording/json.hpp"

namespace dapdbg::postmortem {
namespace {

namespace fs = std::filesystem;

/// Once the hosts that were read take this much memory, the later ones are left out.
constexpr std::size_t kMostJobBytes = std::size_t{1} << 30;

template <typename Items, typename Key, typename Member>
auto* find_by(Items& items, const Key& key, Member member) {
  const auto found = std::ranges::find(items, key, member);
  return found == items.end() ? nullptr : &*found;
}

/// Roughly what a value takes in memory.
template <typename T>
std::size_t weight_of(const T& value) {
  std::size_t weight = 0;
  if constexpr (link::Record<T>) {
    recording::for_each_member(value, [&](auto&, const auto& each) { weight += weight_of(each); });
  } else if constexpr (link::kIsA<T, std::vector>) {
    for (const auto& each : value) weight += sizeof each + weight_of(each);
  } else if constexpr (link::kIsA<T, std::optional>) {
    if (value) weight = weight_of(*value);
  } else if constexpr (std::is_same_v<T, recording::RawJson>) {
    weight = value.text.size();
  } else if constexpr (std::is_same_v<T, std::string>) {
    weight = value.size();
  }
  return weight;
}

struct Candidate {
  fs::path file;
  recording::Manifest manifest;
};

/// The newest first.
std::vector<Candidate> candidates_in(const fs::path& folder, std::vector<std::string>& warnings) {
  std::set<fs::path> files;
  try {
    for (const fs::path& file : fs::directory_iterator(folder)) {
      // macOS leaves `._NAME` beside a file that it copies.
      const bool is_hidden = file.filename().string().starts_with('.');
      if (file.extension() == recording::kExtension && !is_hidden) files.insert(file);
    }
  } catch (const fs::filesystem_error& error) {
    throw recording::Error(
        recording::printable("cannot read " + folder.string() + ": " + error.code().message()));
  }
  std::vector<Candidate> candidates;
  for (const fs::path& file : files) {
    try {
      candidates.push_back({file, recording::read_manifest(file)});
    } catch (const recording::Error& error) {
      warnings.emplace_back(error.what());
    }
  }
  std::ranges::stable_sort(candidates, std::greater{},
                           [](const Candidate& each) { return each.manifest.written; });
  return candidates;
}

bool is_same_run(const recording::Manifest& one, const recording::Manifest& other) {
  return one.job == other.job && one.started <= other.written && other.started <= one.written;
}

/// Each host's and rank's newest file from the run of the newest of all, the oldest first.
std::vector<fs::path> newest_run(const std::vector<Candidate>& candidates) {
  std::set<std::pair<std::string, std::optional<std::int32_t>>> seen;
  std::vector<fs::path> files;
  for (const auto& [file, manifest] : candidates) {
    const bool belongs = files.empty() || is_same_run(manifest, candidates.front().manifest);
    if (belongs && seen.emplace(manifest.host, manifest.rank).second) files.push_back(file);
  }
  std::ranges::reverse(files);
  return files;
}

RecordedJob open_folder(const fs::path& folder) {
  RecordedJob job;
  std::size_t weight = 0;
  for (const fs::path& file : newest_run(candidates_in(folder, job.warnings))) {
    if (weight > kMostJobBytes) {
      job.warnings.push_back(recording::printable("the job is too large to open whole. Open " +
                                                  file.string() + " by itself"));
      continue;
    }
    try {
      const auto& read = job.parts.emplace_back(file, recording::read(file)).recording;
      weight += weight_of(read);
      for (const auto& [name, bytes] : read.blobs) weight += bytes.size();
    } catch (const recording::Error& error) {
      job.warnings.emplace_back(error.what());
    }
  }
  if (job.parts.empty()) {
    throw recording::Error(job.warnings.empty()
                               ? recording::printable("there is no recording in " +
                                                      folder.string() + ": no file ends in " +
                                                      std::string(recording::kExtension))
                               : job.warnings.back());
  }
  std::ranges::stable_sort(job.parts, {}, [](const Part& part) {
    const recording::Cause& cause = part.recording.cause;
    return std::tuple(cause.kind == recording::kind::kSnapshot, cause.survived, cause.time);
  });
  return job;
}

}  // namespace

Part::Part(fs::path path, recording::Recording read)
    : file(std::move(path)), recording(std::move(read)) {
  for (recording::Process& process : recording.processes) {
    if (find_by(process.threads, process.pid, &recording::Thread::id) == nullptr) {
      process.threads.insert(process.threads.begin(), {.id = process.pid});
    }
    for (recording::Thread& thread : process.threads) {
      if (!thread.name.empty()) continue;
      thread.name = (thread.id == process.pid ? "pid " : "thread ") + std::to_string(thread.id);
    }
  }
  fill_in_code(recording);
}

const recording::Process* Part::failed_process() const {
  return find_by(recording.processes, recording.cause.pid, &recording::Process::pid);
}

const recording::Thread* Part::failed_thread() const {
  const recording::Process* process = failed_process();
  if (process == nullptr) return nullptr;
  const auto* named = find_by(process->threads, recording.cause.thread, &recording::Thread::id);
  return named != nullptr ? named : find_by(process->threads, process->pid, &recording::Thread::id);
}

RecordedJob open(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) return open_folder(path);
  RecordedJob job;
  job.parts.emplace_back(path, recording::read(path));
  return job;
}

const recording::Scope* find_scope(const recording::Frame& frame, std::string_view name) {
  return find_by(frame.scopes, name, &recording::Scope::name);
}

std::vector<const recording::Scope*> scopes_of(const recording::Frame& frame,
                                               const recording::Thread& thread) {
  std::vector<const recording::Scope*> scopes;
  scopes.reserve(frame.scopes.size() + 1);
  for (const recording::Scope& scope : frame.scopes) scopes.push_back(&scope);
  if (scopes.empty() || find_scope(frame, "Globals") != nullptr) return scopes;
  for (const recording::Frame& other : thread.frames) {
    const auto* globals = other.path == frame.path ? find_scope(other, "Globals") : nullptr;
    if (globals == nullptr) continue;
    scopes.push_back(globals);
    break;
  }
  return scopes;
}

const recording::Frame* users_frame(const recording::Thread& thread) {
  const recording::Frame* innermost = nullptr;
  for (const recording::Frame& frame : thread.frames) {
    if (frame.label) break;  // What follows says where the thread came from.
    if (frame.native) continue;
    if (frame.user_code) return &frame;
    if (innermost == nullptr) innermost = &frame;
  }
  return innermost;
}

}  // namespace dapdbg::postmortem
