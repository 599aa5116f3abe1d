#include "adapter/recorder/output.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "protocol/recording/file.hpp"

namespace dapdbg::recorder {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kReportTimeout = 1s;

/// The descriptor may be one that does not block, which is not ours to change.
void write_all(const os::Descriptor& stream, std::string_view bytes) {
  pollfd ready{.fd = stream.get(), .events = POLLOUT, .revents = 0};
  while (!bytes.empty() && poll(&ready, 1, static_cast<int>(kReportTimeout.count())) > 0) {
    const ssize_t count = ::write(stream.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EAGAIN) return;
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

/// Returns the headline, a NUL, and any error.
std::string write_file(Draft draft, const Settings& settings, const fs::path& path) {
  std::string line;
  try {
    const recording::Recording whole = finish(std::move(draft), settings);
    line = headline(whole);
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error)
      throw recording::Error("cannot make " + path.parent_path().string() + ": " + error.message());
    recording::write(whole, path);
    return line + '\0';
  } catch (const std::exception& error) {
    return line + '\0' + error.what();
  }
}

}  // namespace

void Output::write(Draft draft, const Settings& settings, const fs::path& path,
                   std::function<void(Written)> done) {
  // With time to spare for the report.
  const std::chrono::milliseconds timeout = settings.time_limit() * 9 / 10;
  // A write that was given up on must not end after a later one, nor its disk be waited for twice.
  std::erase_if(writing_, [](const auto& each) { return each.second.expired(); });
  auto owned = std::make_shared<Draft>(std::move(draft));
  if (!writing_.emplace(path, owned).second) owned.reset();
  auto work = [owned = std::move(owned), settings, path]() mutable {
    const std::shared_ptr<Draft> held = std::move(owned);
    return held ? write_file(std::move(*held), settings, path) : "";
  };
  run(std::move(work), timeout,
      [path, done = std::move(done)](const std::optional<std::string>& result) {
        const std::size_t cut = result ? result->rfind('\0') : std::string::npos;
        if (cut == std::string::npos) {
          done({.error = "cannot write " + path.string() + " in time"});
        } else {
          done({result->substr(0, cut), result->substr(cut + 1)});
        }
      });
}

void Output::say(std::shared_ptr<const os::Descriptor> stream, std::string text,
                 std::function<void()> done) {
  const auto work = [stream = std::move(stream), text = std::move(text)] {
    if (stream && *stream) write_all(*stream, text);
    return std::string();
  };
  run(work, kReportTimeout, [done = std::move(done)](const auto&) { done(); });
}

void Output::run(std::function<std::string()> work, std::chrono::milliseconds timeout,
                 std::function<void(std::optional<std::string>)> done) {
  const auto task = tasks_.emplace(tasks_.end());
  const auto result = std::make_shared<std::string>();
  const auto end = [this, task, done = std::move(done)](std::optional<std::string> outcome) {
    const auto callback = done;  // This closure goes with the task.
    if (task->results) task->results->close();
    tasks_.erase(task);
    callback(std::move(outcome));
  };
  try {
    os::Pipe pipe;
    std::thread([work = std::move(work), results = std::move(pipe.write)] {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);  // Such as SIGXFSZ, under `ulimit -f`.
      write_all(results, work());
    }).detach();
    task->results = os::Stream::open(loop_, std::move(pipe.read));
    task->results->read([result](std::string_view bytes) { result->append(bytes); },
                        [end, result] { end(*result); });
    task->deadline = loop_.after(timeout, [end] { end(std::nullopt); });
  } catch (const std::system_error& error) {
    task->deadline = loop_.after(0ms, [end, why = '\0' + std::string(error.what())] { end(why); });
  }
}

std::string obstacle_in(fs::path folder) {
  std::error_code unknown;
  while (folder.has_relative_path() && !fs::exists(folder, unknown)) folder = folder.parent_path();
  if (!fs::is_directory(folder, unknown)) return folder.string() + " is not a folder";
  return access(folder.c_str(), W_OK | X_OK) == 0 ? ""
                                                  : folder.string() + ": " + std::strerror(errno);
}

}  // namespace dapdbg::recorder
