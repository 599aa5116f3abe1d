#include "adapter/inject/refusal.hpp"

#include <doctest/doctest.h>

namespace dapdbg::inject {
namespace {

bool names(const AccessFacts& facts, const char* words) {
  return explain_refusal(facts).find(words) != std::string::npos;
}

TEST_CASE("a refusal to attach names the rule behind it") {
  CHECK(names({.yama_scope = 1}, "sysctl kernel.yama.ptrace_scope=0"));
  CHECK(names({.yama_scope = 2}, "kernel.yama.ptrace_scope is 2"));
  CHECK(names({.privileged = true, .yama_scope = 3}, "until the next boot"));
  CHECK(names({.same_user = false, .yama_scope = 1}, "another user"));
  CHECK(names({.dumpable = false}, "PR_SET_DUMPABLE"));
  CHECK(names({.tracer = 42, .yama_scope = 1}, "pid 42 is already tracing"));
}

TEST_CASE("a rule that our privilege lifts is not blamed") {
  CHECK(names({.privileged = true, .same_user = false, .yama_scope = 1}, "--cap-add=SYS_PTRACE"));
}

}  // namespace
}  // namespace dapdbg::inject
