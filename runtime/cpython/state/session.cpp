#include "runtime/cpython/state/session.hpp"

#include <atomic>

#include "runtime/cpython/state/post_mortems.hpp"
#include "runtime/link/connection.hpp"

namespace dapdbg::cpython::session {
namespace {

using runtime::Connection;

std::atomic<Connection*> current{nullptr};

}  // namespace

Connection* connection() { return current; }

Connection* exchange_connection(Connection* next) { return current.exchange(next); }

void send(const link::ToAdapter& message) {
  if (Connection* link = current) link->send(message);
}

void warn(const std::string& text) { send(link::Warning{.text = text + "\n", .key = text}); }

void announce_exit(int status, bool waits) {
  Connection* link = current;
  if (link == nullptr) return;
  link->send(link::Exiting{status & 0xff});
  if (waits) link->wait_until_free_to_exit();
}

bool has_client() {
  Connection* link = current;
  return link != nullptr && link->config()->client;
}

bool is_observed() {
  Connection* link = current;
  return link != nullptr && (link->config()->is_observed() || are_post_mortems_wanted);
}

}  // namespace dapdbg::cpython::session
