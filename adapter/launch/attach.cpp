#include "adapter/launch/attach.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <thread>

#include "adapter/inject/inject.hpp"
#include "adapter/inject/injected_script.hpp"
#include "adapter/inject/procfs.hpp"
#include "adapter/launch/program.hpp"

namespace dapdbg::launch {
namespace {

constexpr std::chrono::seconds kTimeout{15};

// By location, since the job's interpreter may not have dapdbg installed. Nothing here may import
// `threading`: before 3.13 the thread that first imports it is taken for the main thread.
constexpr const char* kLoadPackage = R"(
import os, sys
import _frozen_importlib as importlib, _frozen_importlib_external as machinery
if "dapdbg" not in sys.modules:
    spec = machinery.spec_from_file_location("dapdbg", os.fsdecode(package) + "/__init__.py")
    module = importlib.module_from_spec(spec)
    if sys.modules.setdefault("dapdbg", module) is module:
        spec.loader.exec_module(module)
from dapdbg.late_join import join
)";

std::string snippet(const AttachRequest& job, bool is_root) {
  using inject::bytes_literal;
  const auto boolean = [](bool value) { return std::string(value ? "True" : "False"); };
  return "package = " + bytes_literal(package_folder()) + kLoadPackage + "join(" +
         bytes_literal(job.link_address) + ", " + bytes_literal(job.client_address) + ", " +
         bytes_literal(job.token) + ", is_root=" + boolean(is_root) +
         ", with_children=" + boolean(job.with_descendants) + ")";
}

}  // namespace

AttachResult attach_to_process(const AttachRequest& job, const std::stop_token& cancelled) {
  AttachResult outcome;
  try {
    // The root comes first, so that any process that it starts from now on joins by itself.
    inject::run_in_process(job.root, {snippet(job, true), kTimeout, cancelled});
    if (!job.with_descendants) return outcome;
    for (auto& failure :
         inject::run_in_descendants(job.root, {snippet(job, false), kTimeout, cancelled})) {
      outcome.warnings.push_back(std::move(failure.message));
    }
  } catch (const std::exception& error) {
    outcome.error = error.what();
  }
  return outcome;
}

os::Ticket attach_to_process(os::Loop& loop, AttachRequest job,
                             std::function<void(const AttachResult&)> done) {
  // Dropping the ticket asks the thread to stop, and joins it.
  auto thread = std::make_shared<std::jthread>();
  *thread = std::jthread([&loop, job = std::move(job), done = std::move(done),
                          ticket = std::weak_ptr(thread)](const std::stop_token& cancelled) {
    loop.post([done, ticket, outcome = attach_to_process(job, cancelled)] {
      if (!ticket.expired()) done(outcome);
    });
  });
  return thread;
}

bool is_another_users(pid_t pid) { return inject::owner_of(pid).value_or(geteuid()) != geteuid(); }

void drop_to_owner_of(pid_t pid) {
  struct stat owner{};
  if (geteuid() != 0 || stat(inject::proc_path(pid, "").c_str(), &owner) != 0) return;
  if (owner.st_uid == 0) return;
  if (setgroups(0, nullptr) != 0 || setgid(owner.st_gid) != 0 || setuid(owner.st_uid) != 0) {
    throw os::last_error("cannot become the user of pid " + std::to_string(pid));
  }
}

}  // namespace dapdbg::launch
