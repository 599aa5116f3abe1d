#include "runtime/cpython/watch.hpp"

#include "runtime/cpython/session.hpp"

namespace dapdbg::cpython {

Watch& watch() {
  static Watch& instance = *new Watch;
  return instance;
}

void rearm() {
  const Watch& state = watch();
  ++summary.epoch;
  summary.stepping = !state.steps.empty();
  summary.on_raise = state.table->filter("raised") != nullptr;
  summary.on_unwind = state.table->filter("userUnhandled") != nullptr;
  summary.active = summary.stepping || summary.on_raise || summary.on_unwind ||
                   state.config().pausing || !state.config().breakpoints.empty();
  const SavedError saved;
  const Backstage backstage;
  backend::rearm();
}

void check_hooks() {
  const Exclusive exclusive;
  if (!summary.active) return;
  const SavedError saved;
  const Backstage backstage;
  if (const std::string news = backend::check(); !news.empty()) {
    session::send(link::Output{.category = "important", .text = news + "\n", .once = news});
  }
}

}  // namespace dapdbg::cpython
