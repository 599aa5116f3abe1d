#include "adapter/dap/handlers.hpp"

#include "adapter/dap/survey.hpp"

namespace dapdbg::dap {
namespace {

constexpr std::string_view kExtensionPrefix = "dapdbg/";

}  // namespace

Handler find_handler(std::string_view command) {
  static const std::vector<Handlers> families{
      lifecycle_handlers(), breakpoint_handlers(), control_handlers(), stack_handlers(),
      variable_handlers(),  source_handlers(),     survey_handlers()};
  for (const Handlers& family : families) {
    for (const auto& [name, handler] : family) {
      if (name == command) return handler;
    }
  }
  return command.starts_with(kExtensionPrefix) ? handle_extension : nullptr;
}

void handle_extension(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  core::Job& job = session.job();
  const link::ExtensionQuery query{.name = request.command().substr(kExtensionPrefix.size()),
                                   .arguments = to_text(arguments.json())};
  const auto done =
      request.on_answer([](const link::Text& body) { return Json::parse(body.text); });
  if (const auto value = arguments.optional_id<core::ValueId>("variablesReference")) {
    request.cancels(job.inspection().ask_value(*value, query, done));
  } else if (const auto thread = arguments.optional_id<core::ThreadId>("threadId")) {
    request.cancels(job.inspection().ask(job.threads().at(*thread).place, query, done));
  } else {
    const auto frame = arguments.optional_id<core::FrameId>("frameId");
    request.cancels(job.inspection().ask_frame(frame, query, done));
  }
}

}  // namespace dapdbg::dap
