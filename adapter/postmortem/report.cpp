#include "adapter/postmortem/report.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <ranges>
#include <utility>

#include "adapter/postmortem/sources.hpp"
#include "protocol/framing/text.hpp"
#include "protocol/recording/text.hpp"

namespace dapdbg::postmortem {
namespace {

using recording::Frame;
using recording::Recording;
using recording::Thread;
using recording::Variable;
using Lines = std::vector<std::string>;

constexpr std::size_t kMostLineBytes = 400;
constexpr std::size_t kMostSectionLines = 100;
constexpr std::size_t kMostMessageLines = 20;
/// Of more library frames in a row, past the user's innermost, only the two ends are shown.
constexpr std::ptrdiff_t kMostLibraryFrames = 3;
constexpr std::size_t kMostBatches = 3;

template <typename... Arguments>
std::string formatted(const char* format, Arguments... arguments) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, arguments...);
  return text.data();
}

std::string counted(std::int64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string numbered(const char* name, std::optional<std::int64_t> number) {
  return number ? name + std::to_string(*number) : "";
}

std::string size_text(std::int64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 1024 ? formatted("%.1f MiB", mebibytes)
                          : formatted("%.1f GiB", mebibytes / 1024);
}

std::string time_text(double seconds) {
  const auto whole = static_cast<std::time_t>(std::clamp(seconds, 0.0, 1e11));
  std::tm local{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%F %T %Z", localtime_r(&whole, &local));
  return text.data();
}

std::string joined(const Lines& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text.append(text.empty() ? "" : separator).append(part);
  }
  return text;
}

/// One line, whatever the text holds, so that no value can forge the rows below its own.
std::string as_line(std::string_view text) {
  std::size_t end = std::min(text.size(), kMostLineBytes);
  while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) --end;
  std::string line;
  for (const char each : recording::printable(text.substr(0, end))) {
    line += each == '\n' ? std::string_view("\\n") : std::string_view(&each, 1);
  }
  return line + (end < text.size() ? "…\n" : "\n");
}

/// Empty if there are no lines.
std::string section(const std::string& heading, const Lines& lines) {
  if (lines.empty()) return "";
  std::string text = as_line(heading);
  for (const auto& line : lines | std::views::take(kMostSectionLines)) text += "  " + as_line(line);
  if (lines.size() > kMostSectionLines) {
    text += "  … and " +
            counted(static_cast<std::int64_t>(lines.size() - kMostSectionLines), "more line") +
            "\n";
  }
  return text;
}

/// From the job's folder, or from that of its libraries.
std::string short_path(const Recording& recording, const std::string& path) {
  for (const std::string_view libraries : {"/site-packages/", "/dist-packages/", "/lib/python3."}) {
    const std::size_t found = path.rfind(libraries);
    if (found != path.npos) return path.substr(path.find('/', found + libraries.size() - 1) + 1);
  }
  const std::string folder = recording.folder.size() > 1 ? recording.folder + "/" : "";
  return path.substr(path.starts_with(folder) ? folder.size() : 0);
}

std::string place_of(const Recording& recording, const Frame& frame) {
  std::string line = short_path(recording, frame.path) + ":" + std::to_string(frame.line);
  if (!frame.native) return line + " in " + frame.name;
  const std::string library = frame.library.substr(frame.library.rfind('/') + 1);
  const std::string address = formatted("%#llx", static_cast<unsigned long long>(frame.address));
  if (frame.name.empty()) return library.empty() ? address : address + " (" + library + ")";
  return (frame.path.empty() ? "" : line + " in ") + frame.name +
         (library.empty() ? "" : " (" + library + ")");
}

std::string sample_of(const Thread& thread) {
  for (const char* name : {"sample", "item", "argument", "task", "batch"}) {
    const auto found = std::ranges::find(thread.pipeline, name, &Variable::name);
    if (found != thread.pipeline.end()) return found->name + " " + found->value;
  }
  return "";
}

void add_causes(const recording::Exception& exception, Lines& lines) {
  for (const recording::Exception& inner : exception.inner) {
    lines.push_back("from " + inner.qualified_type + ": " + inner.message);
    add_causes(inner, lines);
  }
}

std::string headline(const Part& part) {
  const Recording& recording = part.recording;
  const recording::Cause& cause = recording.cause;
  const std::string& title = cause.summary.empty() ? cause.kind : cause.summary;
  Lines lines;
  if (cause.exception) {
    std::string_view rest = framing::trim(cause.exception->message);
    for (bool is_first = true; !rest.empty(); is_first = false) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (!is_first || title.find(line) == std::string::npos) lines.emplace_back(line);
      if (lines.size() == kMostMessageLines && !std::exchange(rest, "").empty()) {
        lines.emplace_back("…");
      }
    }
    add_causes(*cause.exception, lines);
  }
  if (cause.fault_address) {
    lines.push_back(cause.signal + formatted(" at address 0x%llx", static_cast<unsigned long long>(
                                                                       *cause.fault_address)));
  }
  std::string where = "on " + recording.manifest.host + ", " + time_text(cause.time);
  if (const Thread* thread = part.failed_thread()) {
    if (const std::string sample = sample_of(*thread); !sample.empty()) {
      // The message may have a note that says only this, such as "(fetch, sample 7)".
      std::string bare = sample;
      std::erase(bare, '\'');
      std::erase_if(lines, [&](const std::string& line) {
        return line.starts_with('(') && line.ends_with(bare + ")");
      });
      lines.push_back("on " + sample);
    }
    if (const Frame* frame = users_frame(*thread)) {
      lines.push_back("at " + place_of(recording, *frame));
      if (!frame->code.empty()) lines.push_back("    " + std::string(framing::trim(frame->code)));
    }
    where = "in " + thread->name + " " + where;
  }
  lines.push_back(where);
  if (cause.survived)
    lines.emplace_back("The job survived this, and had no failure that ended it.");
  return section(title, lines);
}

Lines rows_of(const std::vector<Variable>& variables) {
  Lines lines;
  for (const Variable& each : variables) {
    const bool is_group = each.value.empty() && each.type.empty();
    if (!is_group) lines.push_back(each.name + " = " + each.value);
  }
  return lines;
}

/// How many of the frames after this one are at the same place, as in a recursion.
std::ptrdiff_t repeats_of(std::vector<Frame>::const_iterator frame,
                          std::vector<Frame>::const_iterator end) {
  const auto is_elsewhere = [&](const Frame& each) {
    return each.line != frame->line || each.address != frame->address || each.name != frame->name ||
           each.path != frame->path;
  };
  return std::find_if(frame + 1, end, is_elsewhere) - frame - 1;
}

Lines stack_lines(const Recording& recording, const Thread& thread) {
  const auto is_library = [](const Frame& each) { return !each.user_code && !each.label; };
  Lines lines;
  bool is_outside = false;
  for (auto frame = thread.frames.begin(); frame != thread.frames.end(); ++frame) {
    const auto run = is_outside ? std::find_if_not(frame, thread.frames.end(), is_library) : frame;
    lines.push_back(frame->label ? frame->name + ":" : place_of(recording, *frame));
    if (!frame->code.empty()) lines.push_back("    " + std::string(framing::trim(frame->code)));
    is_outside |= frame->user_code && !frame->native;
    if (run - frame > kMostLibraryFrames) {
      lines.push_back("… " + counted(run - frame - 2, "library frame"));
      frame = run - 2;
    } else if (const auto repeats = repeats_of(frame, thread.frames.end()); repeats > 1) {
      lines.push_back("… and " + counted(repeats, "more time"));
      frame += repeats;
    }
  }
  return lines;
}

std::string locals_section(const Recording& recording, const Thread& thread) {
  const Frame* frame = users_frame(thread);
  const recording::Scope* locals = frame != nullptr ? find_scope(*frame, "Locals") : nullptr;
  if (locals == nullptr) return "";
  Lines lines = rows_of(locals->variables);
  if (locals->truncated) lines.emplace_back("… and more that were not recorded");
  return section("Locals at " + place_of(recording, *frame), lines);
}

Lines wait_lines(const Recording& recording) {
  Lines lines;
  for (const recording::Process& process : recording.processes) {
    for (const Thread& thread : process.threads) {
      if (!thread.awaits.empty()) lines.push_back(thread.name + " " + thread.awaits);
    }
  }
  return lines;
}

/// Where the user's code is in each thread but the one whose stack is shown.
Lines other_thread_lines(const Part& part) {
  const Thread* shown = part.failed_thread();
  Lines lines;
  for (const recording::Process& process : part.recording.processes) {
    for (const Thread& thread : process.threads) {
      const Frame* frame = users_frame(thread);
      const bool is_idle_helper =
          thread.id != process.pid && !(frame != nullptr && frame->user_code);
      if (&thread == shown || is_idle_helper) continue;
      const std::string place = frame != nullptr ? "at " + place_of(part.recording, *frame)
                                : process.ended  ? "had ended"
                                                 : process.problem.substr(0, kMostLineBytes);
      lines.push_back(joined({thread.name, joined({sample_of(thread), place}, ", ")}, ": "));
    }
  }
  return lines;
}

Lines memory_lines(const Recording& recording) {
  const recording::Memory& memory = recording.memory;
  const auto sized = [](const std::optional<std::int64_t>& bytes, const char* what) {
    return bytes ? size_text(*bytes) + " " + what : "";
  };
  Lines lines;
  const std::string cgroup =
      joined({memory.oom_kills ? counted(*memory.oom_kills, "out-of-memory kill") : "",
              sized(memory.used_bytes, "used"), sized(memory.peak_bytes, "at the peak"),
              sized(memory.limit_bytes, "allowed")},
             ", ");
  if (!cgroup.empty()) lines.push_back("cgroup: " + cgroup);
  const std::string shared = joined(
      {sized(memory.shared_free_bytes, "free"), sized(memory.shared_total_bytes, "in all")}, ", ");
  if (!shared.empty()) lines.push_back("shared memory: " + shared);
  for (const recording::Process& process : recording.processes) {
    if (!process.resident_bytes) continue;
    lines.push_back(std::ranges::find(process.threads, process.pid, &Thread::id)->name + ": " +
                    sized(process.resident_bytes, "resident") +
                    (process.ended ? " when last seen" : ""));
  }
  return lines;
}

Lines batch_lines(const Recording& recording) {
  Lines lines;
  for (const recording::Process& process : recording.processes) {
    const std::size_t count = process.recent_batches.size();
    for (const recording::Batch& batch :
         process.recent_batches | std::views::drop(count - std::min(count, kMostBatches))) {
      const std::string name =
          joined({numbered("rank ", process.rank), batch.loader, numbered("epoch ", batch.epoch),
                  numbered("batch ", batch.batch)},
                 ", ");
      lines.push_back(joined({name, joined(batch.samples, ", ")}, ": "));
    }
  }
  return lines;
}

Lines failure_lines(const Recording& recording, const std::vector<recording::Survived>& kinds) {
  Lines lines;
  for (const recording::Survived& each : kinds) {
    const bool is_repeated = each.count > 1;
    lines.push_back((is_repeated ? counted(each.count, "time") + ": " : "") + each.summary);
    const std::string place = short_path(recording, each.path) + ":" + std::to_string(each.line);
    lines.push_back((is_repeated ? "    first " : "    ") +
                    joined({each.sample.empty() ? "" : "on sample " + each.sample,
                            each.path.empty() ? "" : "at " + place, time_text(each.time)},
                           ", "));
  }
  return lines;
}

Lines note_lines(const Part& part) {
  Lines lines = part.recording.notes;
  const recording::Process* process = part.failed_process();
  if (process != nullptr && !process->problem.empty()) lines.push_back(process->problem);
  Sources sources(part.recording);
  for (const recording::Source& source : part.recording.sources) {
    if (sources.on_disk(source.path) != OnDisk::kChanged) continue;
    lines.push_back(short_path(part.recording, source.path) +
                    " has changed since. The lines here are the recording's.");
  }
  return lines;
}

Lines about_lines(const Part& part) {
  const Recording& recording = part.recording;
  Lines versions;
  for (const auto& each : recording.versions) versions.push_back(each.name + " " + each.version);
  Lines lines;
  if (!recording.command.empty()) lines.push_back("command: " + joined(recording.command, " "));
  if (!recording.folder.empty()) lines.push_back("folder: " + recording.folder);
  if (!versions.empty()) lines.push_back("versions: " + joined(versions, ", "));
  lines.push_back("file: " + part.file.lexically_normal().string());
  return lines;
}

std::string other_hosts_section(const RecordedJob& job) {
  const double first = job.parts.front().recording.cause.time;
  Lines lines;
  for (const Part& part : job.parts | std::views::drop(1)) {
    const recording::Cause& cause = part.recording.cause;
    const Thread* thread = part.failed_thread();
    const recording::Manifest& manifest = part.recording.manifest;
    lines.push_back(
        joined({manifest.host, numbered("rank ", manifest.rank),
                formatted("%+.1f s", cause.time - first), cause.survived ? "survived" : ""},
               ", ") +
        ": " + cause.summary);
    lines.push_back("    " + joined({thread != nullptr ? "in " + thread->name : "",
                                     thread != nullptr ? sample_of(*thread) : "",
                                     part.file.lexically_normal().string()},
                                    ", "));
  }
  return section("Elsewhere in the job", lines);
}

}  // namespace

std::string report(const Part& part) {
  const Recording& recording = part.recording;
  const std::string& kind = recording.cause.kind;
  const bool is_stall = kind == recording::kind::kStall || kind == recording::kind::kSnapshot;
  Lines sections{headline(part), is_stall ? section("Waits", wait_lines(recording)) : ""};
  if (const Thread* thread = part.failed_thread()) {
    sections.push_back(section("Pipeline", rows_of(thread->pipeline)));
    sections.push_back(locals_section(recording, *thread));
    sections.push_back(section("Stack, innermost first", stack_lines(recording, *thread)));
  }
  if (kind == recording::kind::kKill || recording.cause.signal == "SIGBUS" ||
      (recording.cause.exception && recording.cause.exception->type == "MemoryError")) {
    sections.push_back(section("Memory", memory_lines(recording)));
  }
  sections.push_back(section("Other threads", other_thread_lines(part)));
  sections.push_back(section("Last batches", batch_lines(recording)));
  sections.push_back(
      section("Failed with it or after it", failure_lines(recording, recording.later)));
  sections.push_back(section("The job survived " + counted(recording.survived_count, "failure"),
                             failure_lines(recording, recording.survived)));
  sections.push_back(section("Notes", note_lines(part)));
  sections.push_back(section("Recording", about_lines(part)));
  return joined(sections, "\n");
}

std::string report(const RecordedJob& job) {
  return joined({report(job.parts.front()), other_hosts_section(job)}, "\n");
}

std::string brief_report(const RecordedJob& job) {
  const Part& first = job.parts.front();
  return headline(first) + other_hosts_section(job) + section("Notes", first.recording.notes);
}

}  // namespace dapdbg::postmortem
