#include "adapter/pydevd/breakpoints.hpp"

#include <array>
#include <utility>

namespace dapdbg::pydevd {
namespace {

constexpr std::string_view kPython = "python-";
constexpr const char* kOnRaise = "raised";
constexpr std::array kFilters{kOnRaise, "uncaught", "worker"};

bool wants(const SetExceptionBreakpoint& breakpoint, std::string_view filter) {
  return filter == kOnRaise ? breakpoint.on_raise : breakpoint.on_termination;
}

}  // namespace

std::string class_of(const SetExceptionBreakpoint& breakpoint) {
  return breakpoint.id.substr(kPython.size());
}

void Breakpoints::handle(const SetBreakpoint& request) {
  const BreakpointPlace& place = request.place;
  if (place.type != "python-line") {
    channel_.warn("the breakpoint at " + place.file + ":" + std::to_string(place.line) +
                  " is not set: its type is " + place.type + ", and only Python is supported");
    return;
  }
  if (place.file.empty()) throw core::Error("the file is empty");
  files_[place.file][place.line] = request;
  publish_file(place.file);
}

void Breakpoints::handle(const RemoveBreakpoint& request) {
  const auto file = files_.find(request.place.file);
  if (file != files_.end() && file->second.erase(request.place.line) > 0) publish_file(file->first);
}

void Breakpoints::handle(const SetExceptionBreakpoint& request) {
  // The IDE has one for each template engine on by default, so these draw no warning.
  if (!request.id.starts_with(kPython)) return;
  exceptions_[request.id] = request;
  publish_exceptions();
}

void Breakpoints::handle(const RemoveExceptionBreakpoint& request) {
  if (exceptions_.erase(request.id) > 0) publish_exceptions();
}

void Breakpoints::publish_file(const std::string& file) {
  std::vector<core::BreakpointRequest> requests;
  for (const auto& [line, breakpoint] : files_.at(file)) {
    requests.push_back({.line = line, .condition = breakpoint.condition});
  }
  ++changes_under_way_;
  job_.set_breakpoints(file, requests, [this](const auto& /*placed*/) { finish_change(); });
}

void Breakpoints::publish_exceptions() {
  std::vector<link::ExceptionFilter> filters;
  for (const char* filter : kFilters) {
    std::string classes;
    for (const auto& [id, breakpoint] : exceptions_) {
      if (wants(breakpoint, filter)) classes += class_of(breakpoint) + ",";
    }
    if (!classes.empty()) filters.push_back({filter, classes});
  }
  ++changes_under_way_;
  job_.set_exception_filters(std::move(filters), [this] { finish_change(); });
}

void Breakpoints::when_armed(std::function<void()> callback) {
  if (changes_under_way_ == 0) {
    callback();
  } else {
    waiting_.push_back(std::move(callback));
  }
}

void Breakpoints::finish_change() {
  if (--changes_under_way_ > 0) return;
  for (const auto& callback : std::exchange(waiting_, {})) callback();
}

std::optional<SetBreakpoint> Breakpoints::line_behind(const core::Stop& stop) const {
  for (const core::BreakpointId id : stop.breakpoints) {
    if (const core::Breakpoint* hit = job_.breakpoints().find(id)) {
      return files_.at(hit->path).at(hit->request.line);
    }
  }
  return std::nullopt;
}

std::vector<SetExceptionBreakpoint> Breakpoints::exceptions_behind(const core::Stop& stop) const {
  std::vector<SetExceptionBreakpoint> candidates;
  for (const auto& [id, breakpoint] : exceptions_) {
    if (wants(breakpoint, stop.filter)) candidates.push_back(breakpoint);
  }
  return candidates;
}

}  // namespace dapdbg::pydevd
