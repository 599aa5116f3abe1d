#pragma once

#include "protocol/link/replies.hpp"

namespace dapdbg::cpython::crash {

/// Where a thread is in its pipeline, by the journal alone.
struct Position {
  std::vector<link::Variable> rows;  ///< Named as those of the usual Pipeline scope are.
  std::string sentence;              ///< Such as "It was loading sample 5.", or empty.
};

Position position_of(link::NativeThread thread, bool runs_python);

}  // namespace dapdbg::cpython::crash
