#include <span>

#include "adapter/dap/handlers.hpp"
#include "adapter/dap/survey.hpp"

namespace dapdbg::dap {
namespace {

void list_threads(core::Job& job, const Request& request, const Waits& waits) {
  job.threads().refresh([&job, request, waits] {
    request.reply({{"threads", list_of(job.threads().all(), [&](const auto& entry) {
                      const auto& [id, thread] = entry;
                      std::string note = job.stops().is_waiting(id) ? " (waiting)" : "";
                      if (waits.contains(thread.place)) note = " (" + waits.at(thread.place) + ")";
                      return Json{{"id", core::number(id)}, {"name", thread.name + note}};
                    })}});
  });
}

void threads(Session& session, const Request& request) {
  core::Job& job = session.job();
  if (job.stops().is_pausing() && job.processes().all().size() > 1) {
    find_waits(session, [&job, request](const Waits& waits) { list_threads(job, request, waits); });
  } else {
    list_threads(job, request, {});
  }
}

Json describe_frame(const Client& client, const core::Frame& frame) {
  const link::Frame& details = frame.details;
  Json described = {
      {"id", core::number(frame.id)}, {"name", details.name}, {"line", 0}, {"column", 0}};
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
  request.cancels(session.job().inspection().stack(arguments.id<core::ThreadId>("threadId"), done));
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

const char* break_mode(const std::string& filter) {
  if (filter == "raised") return "always";
  return filter == "uncaught" ? "unhandled" : "userUnhandled";
}

void exception_info(Session& session, const Request& request) {
  core::Job& job = session.job();
  const core::Stop stop = job.stops().stop_of(request.arguments().id<core::ThreadId>("threadId"));
  const auto done = request.on_answer([stop](const link::ExceptionDetails& details) {
    return Json{{"exceptionId", details.qualified_type},
                {"description", details.message},
                {"breakMode", break_mode(stop.filter)},
                {"details", describe_exception(details)}};
  });
  job.processes().ask(job.threads().at(stop.thread).place, link::ExceptionQuery{}, done);
}

}  // namespace

Handlers stack_handlers() {
  return {{"threads", threads}, {"stackTrace", stack_trace}, {"exceptionInfo", exception_info}};
}

}  // namespace dapdbg::dap
