#include <filesystem>
#include <span>

#include "adapter/core/stack_dump.hpp"
#include "adapter/dap/handlers.hpp"
#include "protocol/link/native_frames.hpp"

namespace dapdbg::dap {
namespace {

/// A side bar cuts a name short, so a thread that needs attention has a sign in front of it.
std::string label_of(const core::Thread& thread, bool is_queued, const core::Waits& waits) {
  if (const auto wait = waits.awaiting.find(thread.place); wait != waits.awaiting.end()) {
    return thread.name + " (" + wait->second + ")";
  }
  if (is_queued) return "❚❚ " + thread.name + " (waiting)";
  if (const auto owed = waits.awaited.find(thread.place); owed != waits.awaited.end()) {
    return "⚠ " + thread.name + " (awaited" + (owed->second.empty() ? "" : ", ") + owed->second +
           ")";
  }
  return thread.name;
}

void list_threads(core::Job& job, const Request& request, const core::Waits& waits) {
  if (!request.is_open()) return;
  job.threads().refresh([&job, request, waits] {
    const auto describe_one = [&](const auto& entry) {
      const auto& [id, thread] = entry;
      return Json{{"id", core::number(id)},
                  {"name", label_of(thread, job.stops().is_waiting(id), waits)}};
    };
    request.reply({{"threads", list_of(job.threads().all(), describe_one)}});
  });
}

void threads(Session& session, const Request& request) {
  core::Job& job = session.job();
  if (job.stops().is_pausing() && job.processes().all().size() > 1) {
    core::find_waits(job,
                     [&job, request](const auto& waits) { list_threads(job, request, waits); });
  } else {
    list_threads(job, request, {});
  }
}

/// An editor is to open the Python line, so it is told to pass this over. Nor is it sent to a file
/// that is not there.
void describe_native_frame(const Client& client, const link::Frame& frame, Json& described) {
  std::string name = link::title_of(frame);
  std::error_code ignored;
  if (!frame.real_path.empty() || (frame.path.starts_with('/') && !client.reads_recording &&
                                   std::filesystem::exists(frame.path, ignored))) {
    described["line"] = client.line_for(std::max(frame.line, 1));
    described["column"] = client.first_column;
    described["source"] = describe_source(frame.path);
    described["source"]["presentationHint"] = "deemphasize";
  } else if (!frame.path.empty()) {
    name += " at " + std::string(link::file_name(frame.path)) + ":" + std::to_string(frame.line);
  }
  described["name"] = std::move(name);
  described["presentationHint"] = "subtle";
}

Json describe_frame(const Client& client, const core::Frame& frame) {
  const link::Frame& details = frame.details;
  Json described = {{"id", core::number(frame.id)},
                    {"name", details.name},
                    {"line", 0},
                    {"column", 0},
                    {"canRestart", details.can_restart}};
  if (details.kind == link::FrameKind::kNative) {
    describe_native_frame(client, details, described);
    return described;
  }
  if (details.label) {
    described["presentationHint"] = "label";
    return described;
  }
  described["line"] = client.line_for(std::max(details.line, 1));
  described["column"] = client.first_column;
  described["source"] =
      frame.source == core::SourceId{}
          ? describe_source(details.path)
          : Json{{"name", details.path}, {"sourceReference", core::number(frame.source)}};
  if (client.reads_recording && frame.source != core::SourceId{} && details.path.starts_with('/')) {
    described["source"].update(describe_source(details.path));
    described["source"]["origin"] = "from the recording";
  }
  if (!details.user_code) described["presentationHint"] = "subtle";
  return described;
}

void stack_trace(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  const auto start = static_cast<std::size_t>(std::max(arguments.integer("startFrame", 0), 0));
  const int levels = arguments.integer("levels", 0);
  const auto done = request.on_answer([=,
                                       client = session.client](std::span<const core::Frame> all) {
    std::span page = all.subspan(std::min(start, all.size()));
    if (levels > 0) page = page.first(std::min(static_cast<std::size_t>(levels), page.size()));
    const auto describe_one = [&](const core::Frame& each) { return describe_frame(client, each); };
    return Json{{"stackFrames", list_of(page, describe_one)}, {"totalFrames", all.size()}};
  });
  core::Job& job = session.job();
  const auto thread = arguments.id<core::ThreadId>("threadId");
  request.cancels(job.settings().native_frames && !job.stops().is_parked(thread)
                      ? job.inspection().stack_with_native_top(thread, done)
                      : job.inspection().stack(thread, done));
}

Json describe_exception(const link::ExceptionDetails& details) {
  Json described = {{"typeName", details.type},
                    {"fullTypeName", details.qualified_type},
                    {"message", details.message},
                    {"stackTrace", details.traceback}};
  if (!details.inner.empty())
    described["innerException"] = list_of(details.inner, describe_exception);
  return described;
}

const char* break_mode(const core::Stop& stop) {
  if (stop.filter == "raised") return "always";
  const bool is_fatal = stop.filter == "uncaught" || stop.reason == link::StopReason::kCrash;
  return is_fatal ? "unhandled" : "userUnhandled";
}

void exception_info(Session& session, const Request& request) {
  core::Job& job = session.job();
  const core::Stop stop = job.stops().stop_of(request.arguments().id<core::ThreadId>("threadId"));
  const auto done = request.on_answer([stop](const link::ExceptionDetails& details) {
    return Json{{"exceptionId", details.qualified_type},
                {"description", details.message},
                {"breakMode", break_mode(stop)},
                {"details", describe_exception(details)}};
  });
  job.processes().ask(job.threads().at(stop.thread).place, link::ExceptionQuery{}, done);
}

}  // namespace

Handlers stack_handlers() {
  return {{"threads", threads}, {"stackTrace", stack_trace}, {"exceptionInfo", exception_info}};
}

}  // namespace dapdbg::dap
