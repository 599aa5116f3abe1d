#include "adapter/recorder/assemble.hpp"

#include <sys/stat.h>

#include <fstream>
#include <ranges>
#include <sstream>

#include "adapter/recorder/bookmarks.hpp"
#include "adapter/recorder/overview.hpp"
#include "protocol/recording/file.hpp"
#include "protocol/recording/zip.hpp"

namespace dapdbg::recorder {
namespace {

constexpr std::size_t kLargestSource = std::size_t{1} << 20;
constexpr std::size_t kMostSources = 2000;
constexpr std::size_t kLongestLine = 300;

template <typename Visit>
void for_each_frame(recording::Recording& whole, const Visit& visit) {
  for (recording::Process& process : whole.processes) {
    for (recording::Thread& thread : process.threads) {
      for (recording::Frame& frame : thread.frames) visit(frame);
    }
  }
}

recording::Thread& thread_in(recording::Recording& whole, ThreadRef ref) {
  auto process = std::ranges::find(whole.processes, ref.pid, &recording::Process::pid);
  if (process == whole.processes.end()) process = whole.processes.insert(process, {.pid = ref.pid});
  auto thread = std::ranges::find(process->threads, ref.thread, &recording::Thread::id);
  return thread != process->threads.end() ? *thread
                                          : *process->threads.insert(thread, {.id = ref.thread});
}

void rename_arrays(std::vector<recording::Variable>& rows, const std::string& prefix) {
  for (recording::Variable& row : rows) {
    if (row.array) row.array->blob.insert(0, prefix);
    rename_arrays(row.children, prefix);
  }
}

/// `prefix` keeps the blobs of one capture apart from another's.
void add_capture(Capture capture, const std::string& prefix, Draft& draft) {
  recording::Recording& whole = draft.recording;
  draft.mask.add_environment(capture.environment);
  whole.notes.insert(whole.notes.end(), capture.notes.begin(), capture.notes.end());
  if (capture.thread.frames.empty()) return;

  rename_arrays(capture.thread.pipeline, prefix);
  for (recording::Frame& frame : capture.thread.frames) {
    for (recording::Scope& scope : frame.scopes) rename_arrays(scope.variables, prefix);
  }
  for (recording::Source& source : capture.sources) {
    if (std::ranges::count(whole.sources, source.path, &recording::Source::path) > 0) {
      capture.blobs.erase(source.blob);
    } else {
      whole.sources.push_back({source.path, prefix + source.blob});
    }
  }
  for (auto& [name, bytes] : capture.blobs) whole.blobs[prefix + name] = std::move(bytes);
  if (prefix.empty()) {
    if (capture.exception) whole.cause.exception = std::move(capture.exception);
    whole.replay = std::move(capture.replay);
  }
  recording::Thread& thread = thread_in(whole, {capture.pid, capture.thread.id});
  thread.frames = std::move(capture.thread.frames);
  if (!capture.thread.name.empty()) thread.name = std::move(capture.thread.name);
  if (capture.thread.pipeline.empty()) return;
  copy_argument(thread.pipeline, capture.thread.pipeline);
  thread.pipeline = std::move(capture.thread.pipeline);
}

/// An overview may be older or newer than the failure, and then has other news of its thread.
void add_failed_thread(const Failure& failure, recording::Recording& whole) {
  auto process = std::ranges::find(whole.processes, failure.cause.pid, &recording::Process::pid);
  if (process == whole.processes.end()) {
    whole.processes.push_back(failure.last_seen);
  } else if (failure.last_seen.ended) {
    *process = failure.last_seen;
  }
  recording::Thread& thread = thread_in(whole, {failure.cause.pid, failure.cause.thread});
  if (!failure.facts.pipeline.empty()) thread.pipeline = failure.facts.pipeline;
  if (!failure.is(recording::kind::kException)) return;
  thread.frames.assign(failure.facts.frame.path.empty() ? 0 : 1, failure.facts.frame);
  thread.awaits.clear();
  thread.awaited_pid = 0;
}

/// Nothing if it is no plain file of a modest size.
std::optional<std::string> read_source(const std::string& path) {
  std::error_code error;
  if (!path.starts_with('/') || std::filesystem::file_size(path, error) > kLargestSource || error)
    return std::nullopt;
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void add_sources(Draft& draft, std::size_t room) {
  recording::Recording& whole = draft.recording;
  std::vector<std::string> paths;
  for_each_frame(whole, [&](const recording::Frame& frame) {
    if (frame.user_code) paths.push_back(frame.path);
  });
  paths.insert(paths.end(), draft.user_files.begin(), draft.user_files.end());
  std::set<std::string> seen;
  for (const recording::Source& source : whole.sources) seen.insert(source.path);
  int missing = 0;
  for (const std::string& path : paths) {
    if (!path.starts_with('/') || !seen.insert(path).second) continue;
    std::optional<std::string> text =
        seen.size() <= kMostSources ? read_source(path) : std::nullopt;
    if (!text || text->size() > room) {
      ++missing;
      continue;
    }
    room -= text->size();
    whole.sources.push_back({path, "files/" + std::to_string(whole.sources.size()) + ".py"});
    whole.blobs[whole.sources.back().blob] = std::move(*text);
  }
  if (missing > 0) {
    whole.notes.push_back("Of the program's sources, " + std::to_string(missing) +
                          " could not be read or did not fit.");
  }
  for (const recording::Source& source : whole.sources) {
    struct stat status{};
    if (stat(source.path.c_str(), &status) == 0 &&
        static_cast<double>(status.st_mtim.tv_sec) > whole.manifest.started) {
      whole.notes.push_back(source.path +
                            " was changed while the job ran, so its lines may have moved.");
    }
  }
}

/// A forked worker has its parent's frames below its own, as `positions.own_depth` says. A stack
/// that was read without running Python has no heading for them yet.
void add_headings(recording::Recording& whole) {
  const auto is_first = [](const recording::Frame& each) {
    return each.name == "_bootstrap" && each.path.ends_with("process.py");
  };
  for (recording::Process& process : whole.processes) {
    for (recording::Thread& thread : process.threads) {
      const auto first = std::ranges::find_if(thread.frames, is_first);
      const auto below = std::ranges::next(first, 1, thread.frames.end());
      if (below != thread.frames.end() && !below->label)
        thread.frames.insert(below, {.name = "Started from", .label = true});
    }
  }
}

/// For the frames whose files are not in the recording.
void add_lines(recording::Recording& whole) {
  std::map<std::string, std::pair<std::string, std::vector<std::string_view>>> files;
  for (const recording::Source& source : whole.sources) files[source.path] = {};
  for_each_frame(whole, [&](recording::Frame& frame) {
    const auto [file, is_new] = files.try_emplace(frame.path);
    auto& [text, lines] = file->second;
    if (is_new) lines = framing::split(text = read_source(frame.path).value_or(""), '\n');
    if (frame.line > 0 && std::cmp_less_equal(frame.line, lines.size()))
      frame.code =
          framing::trim(lines[static_cast<std::size_t>(frame.line) - 1]).substr(0, kLongestLine);
  });
}

std::optional<std::int32_t> rank_in(const std::vector<std::string>& environment) {
  for (const std::string_view name :
       {"RANK=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK=", "SLURM_PROCID="}) {
    for (const std::string_view each : environment) {
      if (each.starts_with(name))
        return framing::parse_number<std::int32_t>(each.substr(name.size()));
    }
  }
  return std::nullopt;
}

/// The same on each host of a job: from the scheduler's name for it, or else from its command.
std::string job_name(const std::vector<std::string>& environment,
                     const std::vector<std::string>& command) {
  for (const char* name : {"SLURM_JOB_ID=", "PBS_JOBID=", "LSB_JOBID=", "PMIX_NAMESPACE="}) {
    const auto found =
        std::ranges::find_if(environment, [&](auto& each) { return each.starts_with(name); });
    if (found != environment.end()) return std::to_string(recording::checksum_of(*found));
  }
  // Hosts differ in their number, as in `--node-rank 1`, and perhaps in their folders.
  std::string words;
  for (const std::string& word : command)
    words += std::filesystem::path(word).filename().string() + " ";
  std::erase_if(words, [](unsigned char each) { return std::isdigit(each) != 0; });
  return std::to_string(recording::checksum_of(words));
}

}  // namespace

void add_member(const Member& member, Draft& draft) {
  if (!member.is_local || !member.is_top_level()) return;
  const std::vector<std::string> environment = host::environment_of(member.hello.pid);
  draft.mask.add_environment(environment);
  recording::Recording& whole = draft.recording;
  if (!whole.command.empty()) return;
  whole.manifest.host = member.hello.host;
  whole.manifest.job = job_name(environment, member.command);
  whole.manifest.rank = rank_in(environment);
  whole.command = member.command;
  whole.folder = member.hello.folder;
  whole.python = host::executable_of(member.hello.pid);
}

void assemble(const Ledger::Verdict& verdict, Draft& draft) {
  recording::Recording& whole = draft.recording;
  const Failure& cause = *verdict.chain.back();
  whole.cause = cause.cause;
  whole.cause.survived = verdict.is_survived;
  whole.manifest.written = host::now();
  whole.survived = verdict.survived;
  whole.survived_count = verdict.survived_count;
  whole.later = verdict.later;
  if (!cause.command.empty()) {
    whole.command = cause.command;
    whole.folder = cause.folder;
  }

  Inventory inventory;
  for (const auto& each : cause.inventories) inventory.add(*each);
  const auto backwards = std::views::reverse(verdict.chain);
  const auto with_overview =
      std::ranges::find_if(backwards, [](auto& each) { return !!each->overview; });
  if (with_overview != backwards.end()) {
    const Overview& overview = *(*with_overview)->overview;
    const std::optional<std::int64_t> kills_before = whole.memory.oom_kills;
    whole.processes = overview.processes;
    whole.memory = overview.memory;
    if (whole.memory.oom_kills) *whole.memory.oom_kills -= kills_before.value_or(0);
    whole.notes = overview.notes;
    inventory.add(overview.inventory);
  } else {
    whole.memory = {};
    whole.notes.emplace_back("The other threads are left out, since failures came too often.");
  }
  if (!inventory.python.empty()) whole.python = inventory.python;
  whole.versions = std::move(inventory.versions);
  draft.user_files = std::move(inventory.user_files);
  for (const Ledger::Entry& death : verdict.dead) {
    if (std::ranges::count(whole.processes, death->cause.pid, &recording::Process::pid) == 0)
      whole.processes.push_back(death->last_seen);
  }
  add_failed_thread(cause, whole);
  if (cause.captures.empty() && cause.is(recording::kind::kException))
    whole.notes.emplace_back(
        "The stack and its variables are left out, since failures came too often.");
  for (std::size_t at = 0; at < cause.captures.size(); ++at)
    add_capture(cause.captures[at], at == 0 ? "" : std::to_string(at) + "/", draft);
  add_bookmarks(cause.bookmarks, whole);
}

recording::Recording finish(Draft draft, const Settings& settings) {
  recording::Recording& whole = draft.recording;
  add_sources(draft, settings.most_bytes() / 4);
  add_lines(whole);
  add_headings(whole);
  draft.mask.apply(whole);

  // Each part has had its share of the size, but for the stacks of a job with very many threads.
  std::size_t bytes = 0;
  for (const auto& [name, blob] : whole.blobs) bytes += blob.size();
  for_each_frame(whole,
                 [&](const recording::Frame& frame) { bytes += sizeof frame + frame.path.size(); });
  if (bytes < settings.most_bytes() / 2) return std::move(whole);
  for (std::size_t most = 16; most > 0 && recording::encode(whole).size() > settings.most_bytes();
       most /= 4) {
    for (recording::Process& process : whole.processes) {
      for (recording::Thread& thread : process.threads) {
        if (thread.id != whole.cause.thread)
          thread.frames.resize(std::min(thread.frames.size(), most));
      }
    }
    if (most == 16)
      whole.notes.emplace_back("The other threads' stacks are cut short, to fit the size.");
  }
  if (recording::encode(whole).size() > settings.most_bytes())
    throw recording::Error("it does not fit the size that --record-megabytes allows");
  return std::move(whole);
}

std::string headline(const recording::Recording& recording) {
  const recording::Cause& cause = recording.cause;
  std::string where;
  const auto add = [&](const std::string& part) { where += (where.empty() ? " (" : ", ") + part; };
  if (const recording::Thread* thread =
          find_thread(recording.processes, {cause.pid, cause.thread})) {
    for (const char* name : {"rank", "worker", "sample", "item", "argument"}) {
      const std::string value = value_of(thread->pipeline, name);
      const std::string part = std::string(name) + " " + value;
      const bool is_said =
          cause.kind == recording::kind::kKill && cause.summary.find(part) != std::string::npos;
      if (!value.empty() && !is_said) add(part);
    }
    const auto is_users = [](const recording::Frame& each) {
      return each.user_code && !each.native;
    };
    if (const auto frame = std::ranges::find_if(thread->frames, is_users);
        frame != thread->frames.end())
      add(std::filesystem::path(frame->path).filename().string() + ":" +
          std::to_string(frame->line));
  }
  return cause.summary + where + (where.empty() ? "" : ")");
}

}  // namespace dapdbg::recorder
