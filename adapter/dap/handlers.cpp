#include "adapter/dap/handlers.hpp"

namespace dapdbg::dap {

Handler find_handler(std::string_view command) {
  static const std::vector<Handlers> families{
      lifecycle_handlers(), breakpoint_handlers(), control_handlers(),    stack_handlers(),
      variable_handlers(),  source_handlers(),     stack_dump_handlers(), whole_job_handlers(),
      extension_handlers(), profile_handlers(),    snapshot_handlers()};
  for (const Handlers& family : families) {
    for (const auto& [name, handler] : family) {
      if (name == command) return handler;
    }
  }
  return command.starts_with(kExtensionPrefix) ? pass_to_runtime : nullptr;
}

}  // namespace dapdbg::dap
