#pragma once

#include <chrono>
#include <string>

#include "protocol/link/fields.hpp"

namespace dapdbg::recorder {

/// How a job is recorded. runtime/python/dapdbg/_startup/recording.py has the same, by these names.
struct Settings {
  std::string folder;  ///< Absolute.
  double stall = 0;    ///< How many seconds without progress are a stall. Zero for no limit.
  double hold = 0;     ///< For how many minutes a failed thread waits for a client.
  int depth = 2;       ///< How many levels are recorded below each variable.
  double seconds = 5;  ///< How long a recording may hold the job up.
  double megabytes = 64;
  DAPDBG_FIELDS(folder, stall, hold, depth, seconds, megabytes);

  [[nodiscard]] std::size_t most_bytes() const { return static_cast<std::size_t>(megabytes * 1e6); }
  [[nodiscard]] std::chrono::milliseconds time_limit() const {
    return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  }
};

}  // namespace dapdbg::recorder
