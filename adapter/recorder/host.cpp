#include "adapter/recorder/host.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>

#include "protocol/framing/text.hpp"

namespace dapdbg::recorder::host {
namespace {

namespace fs = std::filesystem;
using Number = std::optional<std::int64_t>;

// Older headers lack these. They are the same on every processor.
constexpr long kPidfdOpen = 434;
constexpr long kPidfdGetfd = 438;
struct PidfdInfo {
  static constexpr std::uint64_t kExit = 1U << 3U;
  std::uint64_t mask = kExit;
  std::array<std::uint32_t, 13> unused{};
  std::int32_t exit_status = 0;
};
constexpr unsigned long kPidfdGetInfo = _IOWR(0xFF, 11, PidfdInfo);

// The fields of /proc/PID/stat, as proc(5) numbers them.
enum class Field : std::uint8_t {
  kParent = 4,
  kFlags = 9,
  kStartTicks = 22,
  kResidentPages = 24,
  kExitStatus = 52
};
constexpr std::int64_t kIsExiting = 4;

fs::path proc(pid_t pid, const char* entry) {
  return fs::path("/proc") / std::to_string(pid) / entry;
}

std::string read(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<std::string> read_strings(const fs::path& path) {
  const std::string text = read(path);
  const std::vector<std::string_view> pieces = framing::split(text, '\0');
  return {pieces.begin(), pieces.end() - (pieces.back().empty() ? 1 : 0)};
}

Number number_in(std::string_view text) {
  return framing::parse_number<std::int64_t>(framing::trim(text));
}

Number field_of(std::string_view stat, Field field) {
  // The second field is the name, which may hold anything.
  const auto fields = framing::split(stat.substr(stat.rfind(')') + 1), ' ');
  const std::size_t at = static_cast<std::size_t>(field) - 2;
  return at < fields.size() ? number_in(fields[at]) : std::nullopt;
}

Number oom_kills_in(const fs::path& file) {
  constexpr std::string_view kKey = "oom_kill ";
  const std::string text = read(file);
  for (const std::string_view line : framing::split(text, '\n')) {
    if (line.starts_with(kKey)) return number_in(line.substr(kKey.size()));
  }
  return std::nullopt;
}

struct CgroupFiles {
  const char* mount;
  const char* events;
  const char* limit;
  const char* used;
  const char* peak;
};
constexpr CgroupFiles kVersion1{"/sys/fs/cgroup/memory", "memory.oom_control",
                                "memory.limit_in_bytes", "memory.usage_in_bytes",
                                "memory.max_usage_in_bytes"};
constexpr CgroupFiles kVersion2{"/sys/fs/cgroup", "memory.events", "memory.max", "memory.current",
                                "memory.peak"};

/// Slurm puts the limit on an ancestor, and a container sees its own cgroup at the mount itself.
void read_cgroup(const CgroupFiles& files, fs::path group, recording::Memory& memory) {
  constexpr std::int64_t kNoLimit = std::int64_t{1} << 60U;
  for (;; group = group.parent_path()) {
    const fs::path folder = files.mount / group.relative_path();
    if (!memory.oom_kills) memory.oom_kills = oom_kills_in(folder / files.events);
    const Number limit = number_in(read(folder / files.limit));
    const bool is_tightest = limit && *limit < memory.limit_bytes.value_or(kNoLimit);
    if (is_tightest) memory.limit_bytes = limit;
    if (is_tightest || !memory.used_bytes) {
      memory.used_bytes = number_in(read(folder / files.used));
      memory.peak_bytes = number_in(read(folder / files.peak));
    }
    if (!group.has_relative_path()) return;
  }
}

}  // namespace

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::vector<std::string> command_of(pid_t pid) { return read_strings(proc(pid, "cmdline")); }

std::vector<std::string> environment_of(pid_t pid) { return read_strings(proc(pid, "environ")); }

std::string executable_of(pid_t pid) {
  std::error_code unknown;
  return fs::read_symlink(proc(pid, "exe"), unknown);
}

double start_of(pid_t pid) {
  const Number ticks = field_of(read(proc(pid, "stat")), Field::kStartTicks);
  timespec since_boot{};
  if (!ticks || clock_gettime(CLOCK_BOOTTIME, &since_boot) != 0) return now();
  const std::int64_t age = since_boot.tv_sec - (*ticks / sysconf(_SC_CLK_TCK));
  return now() - static_cast<double>(age);
}

pid_t parent_of(pid_t pid) {
  return static_cast<pid_t>(field_of(read(proc(pid, "stat")), Field::kParent).value_or(0));
}

Number resident_bytes_of(pid_t pid) {
  const std::int64_t pages = field_of(read(proc(pid, "stat")), Field::kResidentPages).value_or(0);
  return pages > 0 ? Number(pages * sysconf(_SC_PAGESIZE)) : std::nullopt;
}

recording::Memory memory() {
  recording::Memory memory;
  const std::string groups = read("/proc/self/cgroup");
  for (const std::string_view line : framing::split(groups, '\n')) {
    const bool is_version_1 = line.find(":memory:") != std::string_view::npos;
    if (!memory.used_bytes && (is_version_1 || line.starts_with("0::"))) {
      const std::string_view group = line.substr(line.find(':', line.find(':') + 1) + 1);
      read_cgroup(is_version_1 ? kVersion1 : kVersion2, group, memory);
    }
  }
  if (struct statvfs shared{}; statvfs("/dev/shm", &shared) == 0) {
    memory.shared_free_bytes = shared.f_bavail * shared.f_frsize;
    memory.shared_total_bytes = shared.f_blocks * shared.f_frsize;
  }
  return memory;
}

std::string signal_name(int number) {
  static const std::map<int, const char*> kNames{
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
      {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"},
      {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};
  const auto found = kNames.find(number);
  return found != kNames.end() ? found->second : "signal " + std::to_string(number);
}

ProcessHandle::ProcessHandle(pid_t pid)
    : pid_(pid), pidfd_(static_cast<int>(syscall(kPidfdOpen, pid, 0))) {}

std::optional<ProcessHandle::End> ProcessHandle::end() const {
  const std::string stat = read(proc(pid_, "stat"));
  PidfdInfo info;
  if (ioctl(pidfd_.get(), kPidfdGetInfo, &info) == 0 && (info.mask & PidfdInfo::kExit) != 0)
    return End{info.exit_status};
  const Number flags = field_of(stat, Field::kFlags);
  if (flags && (*flags & kIsExiting) == 0) return std::nullopt;
  const Number status = field_of(stat, Field::kExitStatus);
  return status ? End{static_cast<int>(*status)} : End{};
}

bool ProcessHandle::writes_errors_to(const os::Descriptor& descriptor) const {
  struct stat its{};
  struct stat ours{};
  return stat(proc(pid_, "fd/2").c_str(), &its) == 0 && fstat(descriptor.get(), &ours) == 0 &&
         its.st_dev == ours.st_dev && its.st_ino == ours.st_ino;
}

os::Descriptor ProcessHandle::open_standard_error() const {
  // A copy shares a file's offset, and works for a socket. It takes the right to trace, though.
  os::Descriptor copy(static_cast<int>(syscall(kPidfdGetfd, pidfd_.get(), STDERR_FILENO, 0)));
  if (copy) return copy;
  return os::Descriptor(
      open(proc(pid_, "fd/2").c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

}  // namespace dapdbg::recorder::host
