#pragma once

#include <string>
#include <string_view>

/// The adapter's log, which is off unless asked for. Only log.cpp sees spdlog.
namespace dapdbg::log {

/// To a file that only its owner can read, or to a new file if `path` is a folder. Throws if it
/// cannot be written.
void to_file(const std::string& path);
void to_stderr();
bool is_on();
/// The descriptor of the log's file, or -1.
int descriptor();

void info(std::string_view text);
void error(std::string_view text);

}  // namespace dapdbg::log
