#pragma once

#include "adapter/os/process.hpp"

namespace dapdbg::launch {

/// Adds the assignments of a `.env` file's text to `environment`. It understands comments,
/// `export`, single and double quotes over several lines, `${NAME}`, CRLF and a byte order mark.
/// Throws, naming the line, if one is not an assignment.
void apply_env_text(std::string_view text, os::Environment& environment);

/// Returns false if there is no such file.
bool apply_env_file(const std::string& path, os::Environment& environment);

}  // namespace dapdbg::launch
