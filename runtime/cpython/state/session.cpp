#include "runtime/cpython/state/session.hpp"

#include <atomic>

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

bool has_client() {
  Connection* link = current;
  return link != nullptr && link->config()->client;
}

bool is_observed() {
  Connection* link = current;
  return link != nullptr && link->config()->is_observed();
}

}  // namespace dapdbg::cpython::session
