#include "adapter/inject/procfs.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

namespace dapdbg::inject {
namespace {

std::optional<pid_t> parse_id(std::string_view text) {
  pid_t id = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), id);
  return result.ec == std::errc{} ? std::optional(id) : std::nullopt;
}

std::vector<pid_t> ids_in(const std::filesystem::path& folder) {
  std::vector<pid_t> ids;
  std::error_code ended;
  for (std::filesystem::directory_iterator entry(folder, ended), last; entry != last;
       entry.increment(ended)) {
    if (const auto id = parse_id(entry->path().filename().native())) ids.push_back(*id);
  }
  return ids;
}

}  // namespace

std::filesystem::path proc_path(pid_t id, std::string_view name) {
  return std::filesystem::path("/proc") / std::to_string(id) / name;
}

std::string status_field(pid_t id, std::string_view name) {
  const std::string label = std::string(name) + ":\t";
  std::ifstream status(proc_path(id, "status"));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return {};
}

bool is_alive(pid_t pid) {
  const std::string state = status_field(pid, "State");
  return !state.empty() && state.front() != 'Z' && state.front() != 'X';
}

std::optional<uid_t> owner_of(pid_t pid) {
  std::istringstream users(status_field(pid, "Uid"));
  uid_t real = 0;
  uid_t effective = 0;
  return users >> real >> effective ? std::optional(effective) : std::nullopt;
}

std::vector<pid_t> threads_of(pid_t pid) {
  std::vector<pid_t> threads = ids_in(proc_path(pid, "task"));
  std::ranges::stable_partition(threads, [pid](pid_t thread) { return thread == pid; });
  return threads;
}

std::vector<pid_t> descendants_of(pid_t pid) {
  // /proc/PID/task/TID/children would be quicker, but not every kernel is built with it.
  std::map<pid_t, std::vector<pid_t>> children;
  for (const pid_t process : ids_in("/proc")) {
    if (const auto parent = parse_id(status_field(process, "PPid"))) {
      children[*parent].push_back(process);
    }
  }
  std::vector<pid_t> found = std::exchange(children[pid], {});
  for (std::size_t next = 0; next < found.size(); ++next) {
    std::ranges::copy(std::exchange(children[found[next]], {}), std::back_inserter(found));
  }
  return found;
}

std::vector<Mapping> mappings_of(pid_t id) {
  std::vector<Mapping> mappings;
  std::ifstream maps(proc_path(id, "maps"));
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    Mapping mapping;
    char dash = 0;
    std::string permissions;
    std::string device;
    std::string inode;
    fields >> std::hex >> mapping.start >> dash >> mapping.end >> permissions >>
        mapping.file_offset >> device >> inode;
    std::getline(fields >> std::ws, mapping.path);
    mapping.executable = permissions.find('x') != std::string::npos;
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::optional<SystemCall> blocking_call_of(pid_t thread) {
  // The file holds "running", "-1 SP PC" for a page fault, or "NUMBER ARG1 ... ARG6 SP PC".
  std::ifstream file(proc_path(thread, "syscall"));
  SystemCall call;
  std::uint64_t first_argument = 0;
  file >> call.number >> std::hex >> first_argument >> call.operation;
  return file && call.number >= 0 ? std::optional(call) : std::nullopt;
}

std::chrono::milliseconds cpu_time_of(pid_t pid) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return {};
  return std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec));
}

}  // namespace dapdbg::inject
