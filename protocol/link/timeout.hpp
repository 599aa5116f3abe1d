#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "protocol/framing/text.hpp"

namespace dapdbg::link {

/// How long a process waits for an adapter that says nothing: DAPDBG_LINK_TIMEOUT seconds, or 20.
inline std::chrono::seconds timeout() {
  static const std::chrono::seconds value = [] {
    const char* text = std::getenv("DAPDBG_LINK_TIMEOUT");
    const auto seconds = framing::parse_number<int>(text != nullptr ? text : "");
    return std::chrono::seconds(std::clamp(seconds.value_or(20), 3, 10'000));
  }();
  return value;
}

/// How long the adapter waits for a peer that takes nothing. It is longer, since a client that is
/// cut off loses its session, where a process only joins again.
inline std::chrono::seconds stall_limit() { return 3 * timeout(); }

}  // namespace dapdbg::link
