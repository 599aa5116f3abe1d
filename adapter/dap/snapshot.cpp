// `dapdbg/snapshot`. It only looks, so it needs no `attach`, and works beside an editor.

#include "adapter/dap/debuggee.hpp"
#include "adapter/dap/handlers.hpp"
#include "adapter/recorder/recorder.hpp"

namespace dapdbg::dap {
namespace {

void snapshot(Session& session, const Request& request) {
  const Fields arguments = request.arguments();
  if (!session.is_admitted()) session.admit(arguments);
  session.debuggee().recorder().snapshot(
      arguments.text("folder", ""), arguments.text("defaultFolder", "."),
      request.on_answer([](const std::string& path) { return Json{{"path", path}}; }));
}

}  // namespace

Handlers snapshot_handlers() { return {{"dapdbg/snapshot", snapshot}}; }

}  // namespace dapdbg::dap
