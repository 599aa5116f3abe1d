#include "adapter/launch/running_job.hpp"

#include <cstdlib>
#include <fstream>
#include <system_error>

#include "adapter/inject/procfs.hpp"
#include "adapter/os/sockets.hpp"

namespace dapdbg::launch {
namespace {

/// As the process was started with it.
std::string variable_of(pid_t pid, const std::string& name) {
  std::ifstream variables(inject::proc_path(pid, "environ"));
  for (std::string entry; std::getline(variables, entry, '\0');) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return "";
}

/// A job that began its own recording has a link that is named after one of its processes, by
/// runtime/python/dapdbg/_base/job_roots.py.
std::string link_named_after(pid_t pid) {
  const std::string prefix = " @dapdbg-job-" + std::to_string(pid) + "-";
  std::ifstream sockets("/proc/net/unix");
  for (std::string line; std::getline(sockets, line);) {
    if (const auto at = line.find(prefix); at != std::string::npos) return line.substr(at + 1);
  }
  return "";
}

pid_t parent_of(pid_t pid) {
  return static_cast<pid_t>(std::strtol(inject::status_field(pid, "PPid").c_str(), nullptr, 10));
}

}  // namespace

std::optional<os::Descriptor> connect_to_adapter_of(pid_t pid) {
  if (!variable_of(pid, "DAPDBG_ADDRESS").empty()) return std::nullopt;
  std::string link = variable_of(pid, "DAPDBG_LINK");
  for (pid_t each = pid; link.empty() && each > 0; each = parent_of(each)) {
    link = link_named_after(each);
  }
  if (!link::is_local_address(link)) return std::nullopt;
  try {
    os::Descriptor adapter = os::connect_local(link);
    if (os::is_same_user(adapter)) return adapter;
  } catch (const std::system_error&) {
    return std::nullopt;  // That adapter has gone.
  }
  return std::nullopt;
}

}  // namespace dapdbg::launch
