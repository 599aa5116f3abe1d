// Evaluating in, and continuing, every thread at once: by a request, or from the console.

#include "adapter/core/evaluate_all.hpp"
#include "adapter/dap/handlers.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::dap {
namespace {

void evaluate_all(Session& session, const Request& request) {
  const auto reply = [request](const core::Evaluations& evaluations) {
    request.reply({{"answers", list_of(evaluations, [](const core::ProcessEvaluation& each) {
                      Json described = describe_process(each.process);
                      described.update(describe_evaluation(each.evaluation));
                      return described;
                    })}});
  };
  core::evaluate_all(session.job(), request.arguments().text("expression"), reply);
}

/// `make_body` is given the number of threads that were let go.
template <typename MakeBody>
void continue_all_and_reply(core::Job& job, const Request& request, MakeBody make_body) {
  const std::size_t count = job.stops().parked().size();
  job.stops().resume_all();
  request.reply(make_body(count));
  const auto& threads = job.threads().all();
  if (!threads.empty()) job.observer().continued(threads.begin()->first, true);
}

void continue_all(Session& session, const Request& request) {
  continue_all_and_reply(session.job(), request,
                         [](std::size_t count) { return Json{{"threads", count}}; });
}

Json console_text(const std::string& text) { return {{"result", text}, {"variablesReference", 0}}; }

}  // namespace

Handlers whole_job_handlers() {
  return {{"dapdbg/evaluateAll", evaluate_all}, {"dapdbg/continueAll", continue_all}};
}

Json describe_evaluation(const link::Evaluation& evaluation) {
  if (evaluation.is_launcher) return {{"launcher", true}};
  if (!evaluation.error.empty()) return {{"name", evaluation.name}, {"error", evaluation.error}};
  return {{"name", evaluation.name}, {"value", evaluation.value}, {"digest", evaluation.digest}};
}

bool run_console_command(Session& session, const Request& request) {
  const std::string typed = request.arguments().text("expression");
  const std::string_view line = framing::trim(typed);
  if (request.arguments().text("context", "repl") != "repl" || !line.starts_with('%')) return false;
  const std::string_view command = line.substr(0, line.find_first_of(" \t\r\n"));
  const std::string rest(framing::trim(line.substr(command.size())));
  if (command == "%all") {
    if (rest.empty()) throw core::Error("`%all` needs an expression, as in `%all os.getpid()`");
    core::evaluate_all(session.job(), rest, [request](const core::Evaluations& evaluations) {
      request.reply(console_text(core::tabulate(evaluations)));
    });
  } else if (line == "%continue") {
    continue_all_and_reply(session.job(), request, [](std::size_t count) {
      return console_text("continued " + std::to_string(count) +
                          (count == 1 ? " thread" : " threads"));
    });
  } else {
    return false;
  }
  return true;
}

}  // namespace dapdbg::dap
