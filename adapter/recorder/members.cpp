#include "adapter/recorder/members.hpp"

#include <algorithm>
#include <ranges>

namespace dapdbg::recorder {

void Members::inherit(pid_t root, os::Descriptor standard_error) {
  root_ = host::ProcessHandle(root);
  if (standard_error) inherited_ = std::make_shared<os::Descriptor>(std::move(standard_error));
}

Member& Members::add(const core::Process& process) {
  Member member{.hello = process.hello, .joined = host::now()};
  member.is_local = member.hello.host == host_;
  member.ancestors = ancestors_of(member);
  if (member.is_local) {
    member.handle = host::ProcessHandle(member.hello.pid);
    member.resident_bytes = host::resident_bytes_of(member.hello.pid);
  }
  if (member.hello.program.ends_with(".py")) {  // It is never imported.
    member.inventory->user_files = {
        (std::filesystem::path(member.hello.folder) / member.hello.program).lexically_normal()};
  }
  if (member.is_local && member.is_top_level()) {
    member.command = host::command_of(member.hello.pid);
    const bool is_inherited = inherited_ && member.handle.writes_errors_to(*inherited_);
    member.standard_error =
        is_inherited ? inherited_
                     : std::make_shared<os::Descriptor>(member.handle.open_standard_error());
    if (inherited_ && !root_.writes_errors_to(*inherited_)) forget_inherited();
  }
  return members_[process.id] = std::move(member);
}

/// A shell may stand between two Python processes.
std::vector<core::ProcessId> Members::ancestors_of(const Member& member) const {
  for (pid_t pid = member.hello.parent_pid; pid > 0;
       pid = member.is_local ? host::parent_of(pid) : 0) {
    if (const auto parent = find(member.hello.host, pid)) {
      std::vector<core::ProcessId> ancestors = members_.at(*parent).ancestors;
      ancestors.push_back(*parent);
      return ancestors;
    }
  }
  return {};
}

void Members::refresh() {
  if (inherited_ && !members_.empty() && !root_.writes_errors_to(*inherited_)) forget_inherited();
  for (auto& [id, member] : members_) {
    if (!member.is_local) continue;
    const bool has_let_go =
        member.standard_error && !member.handle.writes_errors_to(*member.standard_error);
    // One that is dying has no memory and no descriptors, and its report is yet to come.
    const auto bytes = host::resident_bytes_of(member.hello.pid);
    if (!bytes) continue;
    member.resident_bytes = bytes;
    if (has_let_go)
      member.standard_error = std::make_shared<os::Descriptor>(member.handle.open_standard_error());
  }
}

std::optional<core::ProcessId> Members::find(const std::string& host, pid_t pid) const {
  for (const auto& [id, member] : members_) {
    if (member.hello.pid == pid && member.hello.host == host) return id;
  }
  return std::nullopt;
}

std::vector<std::shared_ptr<const Inventory>> Members::inventories_of(core::ProcessId id) const {
  std::vector<std::shared_ptr<const Inventory>> inventories{members_.at(id).inventory};
  for (const core::ProcessId each : std::views::reverse(members_.at(id).ancestors)) {
    if (members_.contains(each)) inventories.push_back(members_.at(each).inventory);
  }
  return inventories;
}

std::shared_ptr<const os::Descriptor> Members::standard_error_for(core::ProcessId id) const {
  auto found = members_.find(id);
  if (found != members_.end() && !found->second.is_top_level())
    found = members_.find(found->second.ancestors.front());
  if (found == members_.end() || !found->second.standard_error)
    found = std::ranges::find_if(members_, [](auto& each) { return !!each.second.standard_error; });
  return found != members_.end() ? found->second.standard_error : inherited_;
}

}  // namespace dapdbg::recorder
