#pragma once

#include <sys/types.h>

#include <string>

namespace dapdbg::inject {

/// The facts on which the kernel decides whether one process may debug another.
struct AccessFacts {
  pid_t tracer = 0;         ///< The debugger that the target already has, or 0.
  bool privileged = false;  ///< We hold CAP_SYS_PTRACE.
  bool same_user = true;
  bool dumpable = true;
  int yama_scope = 0;  ///< kernel.yama.ptrace_scope; 0 without Yama.
};

/// The kernel only ever says "not permitted". This names the rule, and how to lift it.
std::string explain_refusal(const AccessFacts& facts);

/// Throws the Error for an `errno` from ptrace or from opening the process's memory.
[[noreturn]] void throw_access_error(pid_t id, int error_number);

}  // namespace dapdbg::inject
