#include "adapter/inject/refusal.hpp"

#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <system_error>

#include "adapter/inject/error.hpp"
#include "adapter/inject/procfs.hpp"

namespace dapdbg::inject {
namespace {

AccessFacts gather_facts(pid_t id) {
  AccessFacts facts;
  std::istringstream(status_field(id, "TracerPid")) >> facts.tracer;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> facts.yama_scope;

  std::uint64_t capabilities = 0;
  std::istringstream(status_field(getpid(), "CapEff")) >> std::hex >> capabilities;
  facts.privileged = (capabilities & CAP_TO_MASK(CAP_SYS_PTRACE)) != 0;

  // The kernel hands the files of a process that is not dumpable to root.
  const auto owner = owner_of(id);
  struct stat memory{};
  facts.same_user = owner == geteuid();
  facts.dumpable = stat(proc_path(id, "mem").c_str(), &memory) != 0 || owner == memory.st_uid;
  return facts;
}

}  // namespace

std::string explain_refusal(const AccessFacts& facts) {
  if (facts.tracer != 0) {
    return "pid " + std::to_string(facts.tracer) + " is already tracing it. Detach that tool first";
  }
  if (facts.yama_scope == 3) {
    return "kernel.yama.ptrace_scope is 3, which forbids attaching until the next boot. "
           "Start the job with dapdbg --listen instead";
  }
  if (!facts.privileged) {
    if (!facts.same_user) {
      return "it belongs to another user. Run dapdbg as that user, or with CAP_SYS_PTRACE";
    }
    if (facts.yama_scope != 0) {
      return "kernel.yama.ptrace_scope is " + std::to_string(facts.yama_scope) +
             ". Run `sudo sysctl kernel.yama.ptrace_scope=0`, or `sudo dapdbg --listen PORT --pid "
             "N`";
    }
    if (!facts.dumpable) {
      return "it is not dumpable (it changed user, or cleared PR_SET_DUMPABLE). "
             "Run dapdbg with CAP_SYS_PTRACE";
    }
  }
  return "ptrace is not permitted, by a seccomp filter, AppArmor or SELinux (deny_ptrace). "
         "Start a container with --cap-add=SYS_PTRACE";
}

void throw_access_error(pid_t id, int error_number) {
  if (!is_alive(id)) throw NoInterpreter("it has ended");
  if (error_number == EPERM || error_number == EACCES) {
    throw Error(explain_refusal(gather_facts(id)));
  }
  throw Error(std::generic_category().message(error_number));
}

}  // namespace dapdbg::inject
