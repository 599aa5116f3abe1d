#include "adapter/pydevd/crash.hpp"

#include <algorithm>

#include "protocol/pydevd/replies.hpp"

namespace dapdbg::pydevd {
namespace {

Variable variable_for(const link::Variable& row) {
  const bool is_quoted = row.type == "str" && row.value.starts_with('\'');
  return {.name = row.name,
          .type = row.type,
          .value = is_quoted ? row.value.substr(1, row.value.size() - 2) : row.value,
          .shape = row.shape,
          .has_children = row.handle != 0};
}

}  // namespace

bool has_crashed(core::Job& job, core::ThreadId thread) {
  return job.stops().is_parked(thread) &&
         job.stops().stop_of(thread).reason == link::StopReason::kCrash;
}

void print_crash(core::Job& job, Channel& channel, const core::Stop& stop) {
  const auto print = [&channel, stop](core::Result<link::ExceptionDetails> got) {
    const auto* details = std::get_if<link::ExceptionDetails>(&got);
    const std::string stack = details != nullptr ? details->traceback : "";
    channel.send(output_event(
        "Crash (most recent call last):\n" + stack + stop.text + "\n" + stop.advice + "\n", true));
  };
  job.processes().ask(job.threads().at(stop.thread).place, link::ExceptionQuery{}, print);
}

CrashedFrame::operator bool() const {
  const core::Place place = job_.inspection().find(frame_).place;
  return std::ranges::any_of(job_.stops().parked(), [&](core::ThreadId thread) {
    return job_.threads().at(thread).place == place && has_crashed(job_, thread);
  });
}

/// Replies whatever happens, since the IDE would wait a minute for nothing.
template <typename Next>
auto CrashedFrame::on_success(const Next& next) const {
  return [self = *this, next](auto result) {
    try {
      if (const auto* error = std::get_if<core::Error>(&result)) throw core::Error(*error);
      next(self, std::get<0>(std::move(result)));
    } catch (const std::exception& error) {
      self.channel_.reply(self.sequence_, error_reply(error.what()));
    }
  };
}

void CrashedFrame::answer(const GetFrame& request) const {
  if (request.group == VariableGroup::kNormal) {
    list(Command::kGetFrame, {});
  } else {
    channel_.reply(sequence_, variables_reply(Command::kGetFrame, {}));
  }
}

void CrashedFrame::answer(const GetChildren& request) const {
  list(Command::kGetChildren, request.path);
}

void CrashedFrame::answer(const Evaluate& request) const {
  const auto reply = [code = request.code](const CrashedFrame& self, link::Variable row) {
    row.name = code;
    row.handle = 0;  // The IDE would expand it by a name that nothing has kept.
    const Variable value = variable_for(row);
    self.channel_.reply(self.sequence_, variables_reply(Command::kEvaluate, {&value, 1}));
  };
  job_.inspection().ask_frame(frame_, link::EvaluateQuery{.source = request.code},
                              on_success(reply));
}

void CrashedFrame::list(Command command, std::vector<std::string> path) const {
  const auto descend = [command, path = std::move(path)](const CrashedFrame& self,
                                                         link::ListOf<link::Scope> scopes) {
    std::vector<link::Variable> extra_rows;
    for (const link::Scope& scope : scopes.items) {
      if (scope.name == "Pipeline")
        extra_rows.push_back({.name = "pipeline", .handle = scope.handle});
    }
    self.list_under(scopes.items.at(0).handle, command, path, extra_rows);
  };
  job_.inspection().ask_frame(frame_, link::ScopesQuery{}, on_success(descend));
}

void CrashedFrame::list_under(link::Handle parent, Command command, std::vector<std::string> path,
                              const std::vector<link::Variable>& extra_rows) const {
  const auto take_rows = [command, path = std::move(path), extra_rows](
                             const CrashedFrame& self, link::ListOf<link::Variable> listed) {
    std::vector<link::Variable>& rows = listed.items;
    rows.insert(rows.end(), extra_rows.begin(), extra_rows.end());
    if (path.empty()) {
      std::vector<Variable> variables(rows.size());
      std::ranges::transform(rows, variables.begin(), variable_for);
      self.channel_.reply(self.sequence_, variables_reply(command, variables));
      return;
    }
    const auto next = std::ranges::find(rows, path.front(), &link::Variable::name);
    if (next == rows.end()) throw core::Error("there is no variable " + path.front());
    self.list_under(next->handle, command, {path.begin() + 1, path.end()});
  };
  job_.inspection().ask_value(core::ValueId{parent}, link::VariablesQuery{}, on_success(take_rows));
}

}  // namespace dapdbg::pydevd
