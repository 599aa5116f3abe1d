#pragma once

#include "adapter/dap/request.hpp"

/// One function for each DAP request, in a file for each family. A handler answers at once or keeps
/// a copy of the request to answer later. An exception that it throws becomes the error response.
namespace dapdbg::dap {

using Handler = void (*)(Session&, const Request&);
struct NamedHandler {
  std::string_view command;
  Handler handler;
};
using Handlers = std::vector<NamedHandler>;

Handlers lifecycle_handlers();   // lifecycle.cpp
Handlers breakpoint_handlers();  // set_breakpoints.cpp
Handlers control_handlers();     // control.cpp
Handlers stack_handlers();       // stack.cpp
Handlers variable_handlers();    // variables.cpp
Handlers source_handlers();      // sources.cpp
Handlers stack_dump_handlers();  // stack_dump.cpp
Handlers profile_handlers();     // profile.cpp
Handlers snapshot_handlers();    // snapshot.cpp
Handlers whole_job_handlers();   // whole_job.cpp
Handlers extension_handlers();   // extensions.cpp

inline constexpr std::string_view kExtensionPrefix = "dapdbg/";
/// Any other request with that prefix, which the runtime's Python side answers.
void pass_to_runtime(Session& session, const Request& request);

/// Handles `%all EXPRESSION` and `%continue`. False if the `evaluate` request is no such command.
bool run_console_command(Session& session, const Request& request);

/// Null if there is none.
Handler find_handler(std::string_view command);
/// The same while a recording is open. These two are in serve_recording.cpp.
Handler find_recording_handler(std::string_view command);
Json capabilities_lost_in_recording();

// What several families and the events share.

/// For a request that needs no `attach`. It admits the client by the request's token.
core::Job& job_to_look_at(Session& session, const Request& request);
/// The `exceptionBreakpointFilters` capability.
Json exception_filters();
Json describe(const Client& client, const core::Breakpoint& breakpoint);
Json describe_evaluation(const link::Evaluation& evaluation);
Json describe_process(const link::Hello& process);
Json describe_source(const std::string& path);
/// The path of a request's `source`, or for code with no file the name that stands for one.
std::string source_path(Session& session, const Fields& arguments);

}  // namespace dapdbg::dap
