#pragma once

#include <map>
#include <set>

#include "adapter/core/processes.hpp"
#include "adapter/recorder/failure.hpp"
#include "adapter/recorder/host.hpp"

namespace dapdbg::recorder {

/// A process of the job, with what cannot be asked of it once it has been killed.
struct Member {
  link::Hello hello;
  double joined = 0;
  bool is_local = false;
  /// The processes of the job that started it, however indirectly. With none, it is top-level: the
  /// program itself, a launcher, or one step of a script.
  std::vector<core::ProcessId> ancestors;
  host::ProcessHandle handle;
  std::optional<std::int64_t> resident_bytes;
  /// Of a top-level process, for the report.
  std::shared_ptr<const os::Descriptor> standard_error;
  std::vector<std::string> command;
  std::shared_ptr<Inventory> inventory = std::make_shared<Inventory>();

  /// It has announced its exit or its crash, so its end is no news.
  bool has_said_why = false;
  /// Sent through `multiprocessing`, as a pool or a loader does to a worker that it is done with.
  std::set<int> signals_from_parent;
  /// Sent by any process of the job, in any way.
  std::set<int> signals_from_job;

  [[nodiscard]] bool is_top_level() const { return ancestors.empty(); }
};

/// Holds a standard error only while its process does, so that no pipe stays open because of us.
class Members {
 public:
  /// Takes what `root` has as its standard error, if it has the same as whoever started us.
  void inherit(pid_t root, os::Descriptor standard_error);
  void forget_inherited() { inherited_ = {}; }

  Member& add(const core::Process& process);
  Member remove(core::ProcessId id) { return std::move(members_.extract(id).mapped()); }
  /// Reads their memory, and lets go of what they have let go of.
  void refresh();

  [[nodiscard]] const std::map<core::ProcessId, Member>& all() const { return members_; }
  Member& at(core::ProcessId id) { return members_.at(id); }
  [[nodiscard]] std::optional<core::ProcessId> find(const std::string& host, pid_t pid) const;
  /// Its own, and then those of its ancestors, which a forked child has loaded too.
  [[nodiscard]] std::vector<std::shared_ptr<const Inventory>> inventories_of(
      core::ProcessId id) const;
  /// That of the top-level process that `id` belongs to, or failing that of any. It may be null.
  [[nodiscard]] std::shared_ptr<const os::Descriptor> standard_error_for(core::ProcessId id) const;

 private:
  [[nodiscard]] std::vector<core::ProcessId> ancestors_of(const Member& member) const;

  std::string host_ = host::name();
  std::map<core::ProcessId, Member> members_;
  host::ProcessHandle root_;
  std::shared_ptr<const os::Descriptor> inherited_;
};

}  // namespace dapdbg::recorder
