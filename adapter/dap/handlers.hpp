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

void restart_frame(Session& session, const Request& request);  // restart_frame.cpp

/// Any other request named `dapdbg/...`, which the runtime's Python side answers.
void handle_extension(Session& session, const Request& request);

/// Null if there is none.
Handler find_handler(std::string_view command);

// What several families and the events share.

/// The `exceptionBreakpointFilters` capability.
Json exception_filters();
Json describe(const Client& client, const core::Breakpoint& breakpoint);
Json describe_source(const std::string& path);
/// The path of a request's `source`, or for code with no file the name that stands for one.
std::string source_path(Session& session, const Fields& arguments);

}  // namespace dapdbg::dap
