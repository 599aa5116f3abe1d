#pragma once

#include "adapter/os/process.hpp"

namespace dapdbg::launch {

struct EnvFile {
  os::Environment variables;
  std::vector<std::size_t> bad_lines;  ///< Where each statement that was left out begins.
};

/// Reads a `.env` file's text as python-dotenv does, which tests/e2e/test_settings.py checks.
/// `${NAME}` is looked up in the lines above it, and then in `outer`.
/// Throws, naming the line, if the text is not UTF-8.
EnvFile parse_env_file(std::string_view bytes, const os::Environment& outer);

}  // namespace dapdbg::launch
