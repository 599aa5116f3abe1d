#include "adapter/inject/injected_script.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <thread>

#include "adapter/inject/error.hpp"
#include "adapter/inject/procfs.hpp"

namespace dapdbg::inject {
namespace {

namespace fs = std::filesystem;

// Unlinking the FIFO is the claim: it succeeds once. Opening it for reading too means that the
// write can neither block nor raise SIGPIPE after we have gone. `posix` is always loaded, and
// nothing monkey-patches it. It removes the folder too, in case we were killed.
constexpr std::string_view kWrapper = R"(
import posix

def run():
    try:
        reply = posix.open(FOLDER + b"/reply", posix.O_RDWR | posix.O_NONBLOCK)
    except OSError:
        return
    try:
        posix.unlink(FOLDER + b"/reply")
        try:
            exec(SNIPPET, {})
            outcome = "\n"
        except Exception as error:
            outcome = f"{type(error).__name__}: {error}"[:1000] + "\n"
        posix.write(reply, outcome.encode(errors="replace"))
        posix.unlink(FOLDER + b"/script.py")
        posix.rmdir(FOLDER)
    except OSError:
        pass
    finally:
        posix.close(reply)

run()
)";

constexpr int kPollMilliseconds = 20;

[[noreturn]] void fail_to_create(const fs::path& path) {
  const std::string reason = std::generic_category().message(errno);
  throw Error("cannot create " + path.string() + ": " + reason);
}

}  // namespace

std::string bytes_literal(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string literal = "b'";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= ' ' && byte <= '~' && letter != '\'' && letter != '\\') {
      literal += letter;
    } else {
      literal += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return literal + "'";
}

InjectedScript::Folder::Folder() {
  // Not $TMPDIR: ours may be a place that the job's user cannot enter.
  std::string name = "/tmp/dapdbg-attach-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail_to_create(name);
  path_ = name;
  handle_ = os::Descriptor(open(name.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

InjectedScript::Folder::~Folder() {
  // Not by path: the folder may be another user's by now, who could put a link in its place.
  for (const char* name : {"reply", "script.py"}) unlinkat(handle_.get(), name, 0);
  rmdir(path_.c_str());
}

InjectedScript::InjectedScript(pid_t pid, std::string_view snippet)
    : pid_(pid),
      source_("__import__('builtins').exec(" + bytes_literal(kWrapper) +
              ", {'FOLDER': " + bytes_literal(folder_.path().native()) +
              ", 'SNIPPET': " + bytes_literal(snippet) + "})\n") {
  if (!(std::ofstream(path()) << source_ << std::flush)) fail_to_create(path());
  if (mkfifo(fifo().c_str(), S_IRUSR | S_IWUSR) != 0) fail_to_create(fifo());
  reply_ = os::Descriptor(open(fifo().c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (!reply_) fail_to_create(fifo());

  std::error_code unseen;
  if (!fs::exists(proc_path(pid, "root") / path().relative_path(), unseen) && is_alive(pid)) {
    throw Error("it cannot see dapdbg's files. Run dapdbg inside the job's container");
  }
  if (const auto owner = owner_of(pid); owner && owner != geteuid()) {
    for (const fs::path& file : {path(), fifo(), folder_.path()}) {
      if (chown(file.c_str(), *owner, static_cast<gid_t>(-1)) != 0) fail_to_create(file);
    }
  }
}

bool InjectedScript::taken() const { return access(fifo().c_str(), F_OK) != 0; }

bool InjectedScript::await_taken(const Deadline& deadline) const {
  while (!taken() && !deadline.passed()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return taken();
}

bool InjectedScript::await_outcome(const Deadline& deadline) const {
  for (;;) {
    const bool alive = is_alive(pid_);  // Asked first, so that a last reply is not missed.
    pollfd ready{.fd = reply_.get(), .events = POLLIN, .revents = 0};
    poll(&ready, 1, kPollMilliseconds);

    std::array<char, PIPE_BUF> outcome{};
    const ssize_t size = read(reply_.get(), outcome.data(), outcome.size());
    if (size == 1) return true;
    if (size > 1) throw Error(std::string(outcome.data(), static_cast<std::size_t>(size) - 1));
    if (!alive) throw NoInterpreter("it has ended");
    if (deadline.passed()) return false;
  }
}

}  // namespace dapdbg::inject
