#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/cpython/state/step.hpp"
#include "runtime/engine/breakpoint_table.hpp"
#include "runtime/engine/source_files.hpp"

namespace dapdbg::cpython {

/// Where events come from.
struct Backend {
  /// Turns on the events that the hook state asks for, and no others.
  void (*rearm)() = nullptr;
  /// Looks for damage by other tools. Returns what the user should be told, if anything.
  std::string (*check)() = nullptr;
};

/// What the hooks are watching for. It belongs to whoever is `Exclusive`.
struct HookState {
  Backend backend;  ///< Set as the module is imported.
  engine::SourceFiles files;
  std::shared_ptr<const engine::BreakpointTable> table =
      std::make_shared<engine::BreakpointTable>(std::make_shared<link::Config>(), files.paths());
  std::vector<std::shared_ptr<Step>> steps;

  [[nodiscard]] const link::Config& config() const { return table->config(); }
};

/// Never destroyed: threads outlive static destructors.
HookState& hook_state();

/// The part of `HookState` that every event reads, kept apart so that it costs one load.
struct Summary {
  /// Changes whenever anything does, which makes each code object's verdict stale.
  std::uint32_t epoch = 1;
  bool active = false;  ///< The hooks are needed at all.
  bool stepping = false;
  bool on_raise = false;
  bool on_unwind = false;
  bool has_greenlets = false;  ///< A thread may switch between stacks of frames.
};
inline Summary summary;

/// Brings the hooks in line with `hook_state()`, in running frames too. Call it after every change.
void rearm();
/// Tells the user if another tool has taken the hooks away, and takes them back where it can.
void check_hooks();

}  // namespace dapdbg::cpython
