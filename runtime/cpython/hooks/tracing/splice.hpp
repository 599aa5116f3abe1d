#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/engine/line_visits.hpp"

/// Inserts probes into the bytecode of CPython 3.10 or 3.11. A probe tests a constant for truth,
/// ignores the answer, and belongs to no line.
namespace dapdbg::cpython::splice {

/// The parts of a code object that hold offsets.
struct Body {
  std::string instructions;
  std::string locations;
  std::string handlers;  ///< 3.10 has none: its instructions set handlers up.
};

struct Line {
  std::vector<engine::Run> runs;
  int constant = 0;  ///< The index of what its probes test.
};

/// Puts a probe before each run of each line. Nothing, unless control would then pass a probe
/// exactly where CPython reports that line to a trace function.
std::optional<Body> with_probes(const Body& body, const std::vector<Line>& lines);

}  // namespace dapdbg::cpython::splice
