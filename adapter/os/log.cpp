#include "adapter/os/log.hpp"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "adapter/os/descriptor.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::log {
namespace {

std::unique_ptr<spdlog::logger> logger;
int file_descriptor = -1;

void add_sink(std::FILE* file) {
  if (!logger) logger = std::make_unique<spdlog::logger>("dapdbg");
  using Sink = spdlog::sinks::stdout_sink_base<spdlog::details::console_nullmutex>;
  logger->sinks().push_back(std::make_shared<Sink>(file));
}

/// Opening /dev/fd/N anew would fail for a socket, and give a file an offset of its own.
std::optional<int> descriptor_named(std::string_view path) {
  constexpr std::string_view kFolder = "/dev/fd/";
  return path.starts_with(kFolder) ? framing::parse_number<int>(path.substr(kFolder.size()))
                                   : std::nullopt;
}

}  // namespace

void to_file(const std::string& path) {
  std::filesystem::path file = path;
  if (std::error_code unknown; std::filesystem::is_directory(file, unknown)) {
    file /= "dapdbg-" + std::to_string(getpid()) + ".log";
  }
  if (const std::optional<int> inherited = descriptor_named(path)) {
    file_descriptor = fcntl(*inherited, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  } else {
    // It holds the values of the program's variables.
    file_descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  }
  std::FILE* stream = file_descriptor >= 0 ? fdopen(file_descriptor, "w") : nullptr;
  if (stream == nullptr) throw os::last_error("cannot write the log to " + file.string());
  add_sink(stream);
}

void to_stderr() { add_sink(stderr); }

bool is_on() { return logger != nullptr; }

int descriptor() { return file_descriptor; }

void info(std::string_view text) {
  if (logger) logger->log(spdlog::level::info, {text.data(), text.size()});
}

void error(std::string_view text) {
  if (logger) logger->log(spdlog::level::err, {text.data(), text.size()});
}

}  // namespace dapdbg::log
