#include "runtime/cpython/state/hook_state.hpp"

#include "runtime/cpython/state/session.hpp"

namespace dapdbg::cpython {

HookState& hook_state() {
  static HookState& instance = *new HookState;
  return instance;
}

void rearm() {
  const HookState& state = hook_state();
  ++summary.epoch;
  summary.stepping = !state.steps.empty();
  summary.on_raise = state.table->filter("raised") != nullptr;
  summary.on_unwind = state.table->filter("userUnhandled") != nullptr;
  summary.active = summary.stepping || summary.on_raise || summary.on_unwind ||
                   state.config().pausing || !state.config().breakpoints.empty();
  const SavedError saved;
  const SuppressTracing untraced;
  state.backend.rearm();
}

void check_hooks() {
  const Exclusive exclusive;
  if (!summary.active) return;
  const SavedError saved;
  const SuppressTracing untraced;
  if (const std::string news = hook_state().backend.check(); !news.empty()) session::warn(news);
}

}  // namespace dapdbg::cpython
