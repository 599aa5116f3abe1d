#include "adapter/launch/shell_words.hpp"

#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <sstream>

#include "protocol/framing/text.hpp"

namespace dapdbg::launch {
namespace {

constexpr std::chrono::seconds kShellTimeout{5};

std::string find_bash() {
  const char* own_path = std::getenv("PATH");
  const auto bash =
      os::find_executable("bash", std::string("/bin:") + (own_path != nullptr ? own_path : ""));
  if (!bash) throw std::runtime_error("that needs bash, which is not installed");
  return *bash;
}

os::Descriptor file_in_memory() {
  os::Descriptor file(memfd_create("dapdbg", MFD_CLOEXEC));
  if (!file) throw os::last_error("cannot run bash");
  return file;
}

std::string contents_of(const os::Descriptor& file) {
  std::ostringstream text;
  text << std::ifstream("/proc/self/fd/" + std::to_string(file.get())).rdbuf();
  return text.str();
}

/// Waits for the shell, and returns whether it succeeded.
bool wait_for_shell(pid_t pid) {
  std::future<bool> succeeded = std::async(std::launch::async, [pid] {
    int status = 0;
    return waitpid(pid, &status, 0) == pid && status == 0;
  });
  if (succeeded.wait_for(kShellTimeout) == std::future_status::timeout) {
    kill(-pid, SIGKILL);
    throw std::runtime_error("bash took more than " + std::to_string(kShellTimeout.count()) + " s");
  }
  return succeeded.get();
}

}  // namespace

std::vector<std::string> expand_shell_words(const std::string& text, const std::string& folder,
                                            const os::Environment& environment) {
  // Among the words of a `for`, a pipe or a redirection is a syntax error, so nothing is run.
  const std::string script = "for word in " + text + "\ndo printf '%s\\0' \"$word\"; done";
  const os::Descriptor output = file_in_memory();
  const os::Descriptor errors = file_in_memory();
  // With -p it reads no start-up file, which might print.
  const os::Command shell{{find_bash(), "-p", "-c", script, "bash"}, environment, folder};
  if (!wait_for_shell(os::spawn(shell, output, errors))) {
    // Its first complaint about the script. Any before that are about the locale.
    const std::string said = contents_of(errors);
    const std::size_t line = said.find(": line ");
    const std::size_t start = line == std::string::npos ? 0 : said.find(": ", line + 1) + 2;
    throw std::runtime_error("bash says: " + said.substr(start, said.find('\n', start) - start));
  }
  const std::string printed = contents_of(output);
  const std::vector<std::string_view> words = framing::split(printed, '\0');
  return {words.begin(), words.end() - 1};
}

}  // namespace dapdbg::launch
