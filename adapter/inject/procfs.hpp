// What /proc says about a process. It may end at any moment, and then the answers are empty.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dapdbg::inject {

using Address = std::uintptr_t;

struct Mapping {
  Address start = 0;
  Address end = 0;
  std::uint64_t file_offset = 0;
  bool executable = false;
  std::string path;  ///< A file, a name such as "[stack]", or empty.

  [[nodiscard]] bool contains(Address address) const { return start <= address && address < end; }
};

/// A system call, with the argument that tells one futex call from another.
struct SystemCall {
  std::int64_t number = -1;
  std::uint64_t operation = 0;  ///< The second argument.
};

std::filesystem::path proc_path(pid_t id, std::string_view name);

/// The value of a line of /proc/ID/status, such as "S (sleeping)" for "State".
std::string status_field(pid_t id, std::string_view name);

/// False for a zombie too.
bool is_alive(pid_t pid);

/// The effective user.
std::optional<uid_t> owner_of(pid_t pid);

/// The main thread comes first.
std::vector<pid_t> threads_of(pid_t pid);

/// Children, grandchildren and so on; a parent comes before its children.
std::vector<pid_t> descendants_of(pid_t pid);

std::vector<Mapping> mappings_of(pid_t id);

/// The call that the thread sleeps in, found without disturbing it.
std::optional<SystemCall> blocking_call_of(pid_t thread);

std::chrono::milliseconds cpu_time_of(pid_t pid);

}  // namespace dapdbg::inject
