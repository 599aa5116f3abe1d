#include "runtime/cpython/state/config.hpp"

#include <atomic>

#include "protocol/link/codec.hpp"
#include "runtime/cpython/capi/convert.hpp"
#include "runtime/cpython/state/journal.hpp"
#include "runtime/cpython/state/post_mortems.hpp"
#include "runtime/cpython/state/session.hpp"
#include "runtime/cpython/state/stepping.hpp"
#include "runtime/link/connection.hpp"

namespace dapdbg::cpython::config {
namespace {

/// Owned. Not a `Ref`, whose destructor would run after the interpreter has gone.
PyObject* on_config = nullptr;
std::atomic<bool> is_finished{false};
std::atomic<const link::Config*> followed{nullptr};  ///< Only compared.
int under_way = 0;  ///< Calls of `follow`, which lets other threads in.

void follow(std::shared_ptr<const link::Config> config) {
  HookState& state = hook_state();
  ++under_way;
  // Dropping a step can run a finalizer, which must find the state in order.
  std::vector<std::shared_ptr<Step>> ended;
  if (!config->client) ended.swap(state.steps);
  for (const auto& step : state.steps) step->ignores_pause = step->ignores_pause && config->pausing;
  state.table = std::make_shared<engine::BreakpointTable>(std::move(config), state.files.paths());
  followed = &state.config();
  rearm();
  journal::follow(state.config());

  const SavedError saved;
  const SuppressTracing untraced;
  if (const Ref fields = to_python(state.config())) {
    Py_XDECREF(PyObject_CallOneArg(on_config, fields.get()));
  }
  if (PyErr_Occurred() != nullptr) {
    session::send(
        link::Output{"important", "dapdbg: " + describe_error(take_error()) + "\n", 0, "config"});
  }
  --under_way;
}

}  // namespace

void set_listener(Ref listener) { const Ref earlier(std::exchange(on_config, listener.release())); }

void apply_newest() {
  const Exclusive exclusive;
  runtime::Connection* link = session::connection();
  if (link == nullptr || is_finished) return;
  const std::shared_ptr<const link::Config> config = link->config();
  if (config == hook_state().table->shared_config()) return;
  follow(config);
  link->send(link::Applied{config->version});
}

std::shared_ptr<const link::Config> inherited() {
  // The thread that was applying one is not in this process.
  return std::exchange(under_way, 0) == 0 ? hook_state().table->shared_config() : nullptr;
}

bool confirm_if_same(const link::Config& applied) {
  runtime::Connection* link = session::connection();
  if (link == nullptr) return false;
  const std::shared_ptr<const link::Config> config = link->config();
  if (link::encode(*config) != link::encode(applied)) return false;
  followed = config.get();
  link->send(link::Applied{config->version});
  return true;
}

bool is_current() {
  runtime::Connection* link = session::connection();
  return link == nullptr || is_finished || link->config().get() == followed;
}

void set_post_mortems(bool are_wanted) {
  const Exclusive exclusive;
  are_post_mortems_wanted = are_wanted;
  if (on_config != nullptr && !is_finished) follow(hook_state().table->shared_config());
}

void clear() { follow(std::make_shared<link::Config>()); }

void clear_for_good() {
  are_post_mortems_wanted = false;
  if (!is_finished.exchange(true) && on_config != nullptr) clear();
}

bool is_final() { return is_finished; }

}  // namespace dapdbg::cpython::config
