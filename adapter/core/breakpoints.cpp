#include "adapter/core/breakpoints.hpp"

#include <algorithm>
#include <utility>

namespace dapdbg::core {

void Breakpoints::replace(const std::string& path, const std::vector<BreakpointRequest>& requests,
                          std::function<void(std::vector<Breakpoint>)> done) {
  std::vector<BreakpointId> earlier;
  for (const auto& [id, breakpoint] : breakpoints_) {
    if (breakpoint.path == path) earlier.push_back(id);
  }
  std::vector<Breakpoint> set;
  set.reserve(requests.size());
  for (const BreakpointRequest& request : requests) {
    set.push_back(breakpoints_.at(reuse_or_add(path, request, earlier)));
  }
  for (const BreakpointId id : earlier) breakpoints_.erase(id);
  if (path.empty() || set.empty()) {
    done(std::move(set));
    return;
  }
  code_lines(path, [this, path, set, done = std::move(done)](auto code) mutable {
    if (const auto* found = std::get_if<0>(&code)) spellings_[found->real_path] = path;
    for (Breakpoint& breakpoint : set) {
      place(breakpoint, code);
      // A later request may have removed it, and a hit may have been counted.
      if (const auto live = breakpoints_.find(breakpoint.id); live != breakpoints_.end()) {
        place(live->second, code);
      }
    }
    done(std::move(set));
  });
}

void Breakpoints::place_pending(const std::string& path, std::function<void()> done) {
  pending_paths_.erase(path);
  code_lines(path, [this, path, done = std::move(done)](auto code) {
    if (const auto* found = std::get_if<0>(&code)) spellings_[found->real_path] = path;
    for (auto& [id, breakpoint] : breakpoints_) {
      if (breakpoint.path != path || !breakpoint.is_pending) continue;
      place(breakpoint, code);
      context_.observer().breakpoint_changed(breakpoint);
    }
    done();
  });
}

BreakpointId Breakpoints::reuse_or_add(const std::string& path, const BreakpointRequest& request,
                                       std::vector<BreakpointId>& earlier) {
  const std::optional<HitCondition> hit_condition = HitCondition::parse(request.hit_condition);
  const auto same = std::ranges::find_if(earlier, [&](BreakpointId id) {
    const Breakpoint& old = breakpoints_.at(id);
    BreakpointRequest again = old.request;
    // Editors ask again for the line that they were told.
    if (request.line == old.line) again.line = old.line;
    // It stays the same breakpoint, or the hits that wait their turn at it would be lost.
    if (hit_condition && old.hit_condition) again.hit_condition = request.hit_condition;
    return again == request;
  });
  if (same != earlier.end()) {
    Breakpoint& kept = breakpoints_.at(*same);
    earlier.erase(same);
    if (kept.request.hit_condition != request.hit_condition) kept.hits = 0;
    kept.request = request;
    kept.hit_condition = hit_condition;
    return kept.id;
  }
  const BreakpointId id = next_id(last_id_);
  Breakpoint& added = breakpoints_[id];
  added = {.id = id, .path = path, .request = request, .line = request.line};
  added.hit_condition = hit_condition;
  added.verified = added.hit_condition.has_value() && path.empty();
  if (!added.hit_condition) {
    added.message = "The hit condition `" + request.hit_condition +
                    "` is not understood. Write it as 5, >5, >=5, <5, <=5 or %5.";
  }
  return id;
}

void Breakpoints::place(Breakpoint& breakpoint, const Result<link::CodeLines>& code) {
  if (!breakpoint.hit_condition) return;
  const int asked = breakpoint.request.line;
  breakpoint.line = asked;
  breakpoint.verified = false;
  breakpoint.is_pending = std::holds_alternative<Error>(code) && processes_.all().empty();
  if (breakpoint.is_pending) {
    breakpoint.message = "It is set when the next Python process starts.";
    pending_paths_.insert(breakpoint.path);
    return;
  }
  // It stays armed all the same: the file may appear later, or on a host that has yet to join.
  if (const auto* error = std::get_if<Error>(&code)) {
    breakpoint.message = error->what();
    return;
  }
  const std::vector<std::int32_t>& lines = std::get<0>(code).lines;
  const auto next = std::ranges::lower_bound(lines, asked);
  if (asked < 1 || next == lines.end()) {
    breakpoint.message = asked < 1
                             ? "Lines count from 1."
                             : "There is no code at or below line " + std::to_string(asked) + ".";
    return;
  }
  breakpoint.line = *next;
  breakpoint.verified = true;
  breakpoint.message = *next == asked ? ""
                                      : "Moved to line " + std::to_string(*next) + ": line " +
                                            std::to_string(asked) + " has no code.";
}

void Breakpoints::code_lines(const std::string& path, Done<link::CodeLines> done) {
  std::set<std::string> seen;
  std::vector<ProcessId> hosts;
  for (const auto& [id, process] : processes_.all()) {
    if (seen.insert(process.hello.host).second) hosts.insert(hosts.begin(), id);
  }
  if (hosts.empty()) {
    done(Error("No process is being debugged."));
  } else {
    ask_hosts(path, std::move(hosts), std::move(done));
  }
}

void Breakpoints::ask_hosts(const std::string& path, std::vector<ProcessId> hosts,
                            Done<link::CodeLines> done) {
  const Process& process = processes_.at(hosts.back());
  hosts.pop_back();
  processes_.ask({process.id}, link::LinesQuery{paths_.to_process(path, process.hello)},
                 [this, path, hosts, done = std::move(done)](auto code) mutable {
                   std::erase_if(hosts,
                                 [&](ProcessId id) { return !processes_.all().contains(id); });
                   if (std::holds_alternative<Error>(code) && !hosts.empty()) {
                     ask_hosts(path, std::move(hosts), std::move(done));
                   } else {
                     done(std::move(code));
                   }
                 });
}

void Breakpoints::clear() {
  breakpoints_.clear();
  spellings_.clear();
  pending_paths_.clear();
}

void Breakpoints::begin_again() {
  for (auto& [id, breakpoint] : breakpoints_) {
    breakpoint.hits = 0;
    breakpoint.refusals_told.clear();
    if (!std::exchange(breakpoint.refusal, "").empty()) {
      context_.observer().breakpoint_changed(breakpoint);
    }
  }
}

const Breakpoint* Breakpoints::find(BreakpointId id) const {
  const auto found = breakpoints_.find(id);
  return found == breakpoints_.end() ? nullptr : &found->second;
}

bool Breakpoints::admit_hit(BreakpointId id) {
  const auto found = breakpoints_.find(id);
  if (found == breakpoints_.end()) return false;
  Breakpoint& breakpoint = found->second;
  if (!breakpoint.hit_condition) return false;
  const bool admitted = breakpoint.hit_condition->admits(++breakpoint.hits);
  if (!breakpoint.verified || !breakpoint.refusal.empty()) {
    if (!std::exchange(breakpoint.verified, true)) breakpoint.message.clear();
    breakpoint.refusal.clear();
    context_.observer().breakpoint_changed(breakpoint);
  }
  return admitted;
}

void Breakpoints::refuse(BreakpointId id, const std::string& reason) {
  const auto found = breakpoints_.find(id);
  if (found == breakpoints_.end() || !found->second.refusals_told.insert(reason).second) return;
  Breakpoint& breakpoint = found->second;
  breakpoint.refusal = reason;
  const std::string where = breakpoint.path.empty()
                                ? "on " + breakpoint.request.function
                                : "at " + breakpoint.path + ":" + std::to_string(breakpoint.line);
  context_.observer().breakpoint_changed(breakpoint);
  context_.observer().output("console",
                             "dapdbg: the breakpoint " + where + " cannot fire: " + reason + "\n");
}

std::vector<link::Breakpoint> Breakpoints::for_process(const Process& process) const {
  std::vector<link::Breakpoint> armed;
  for (const auto& [id, breakpoint] : breakpoints_) {
    if (!breakpoint.hit_condition) continue;
    armed.push_back({.id = number(id),
                     .path = paths_.to_process(breakpoint.path, process.hello),
                     .line = breakpoint.line,
                     .function = breakpoint.request.function,
                     .condition = breakpoint.request.condition,
                     .log_message = breakpoint.request.log_message});
  }
  return armed;
}

std::string Breakpoints::client_path(const Process& process, const std::string& path,
                                     const std::string& real_path) const {
  if (const auto known = spellings_.find(real_path); known != spellings_.end())
    return known->second;
  std::string mapped = paths_.to_client(path, process.hello);
  if (mapped != path) return mapped;
  mapped = paths_.to_client(real_path, process.hello);
  return mapped != real_path ? mapped : path;
}

}  // namespace dapdbg::core
