#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/engine/line_visits.hpp"

/// Inserts probes into the bytecode of CPython 3.10 or 3.11. A probe tests a constant for truth,
/// ignores the answer, and belongs to no line.
namespace dapdbg::engine::splice {

/// How an instruction's argument names another instruction. A handler's is counted forward.
enum class Jump : std::uint8_t { kNone, kForward, kBackward, kAbsolute, kHandler };

/// The format of `co_linetable`.
enum class Tables : std::uint8_t { kOf310, kOf311 };

/// What differs between the versions. In both, an instruction is an opcode and an argument byte.
struct InstructionSet {
  Tables tables;
  int extended_arg;  ///< The opcode that gives the next instruction's argument its higher bits.
  Jump (*jump_of)(int opcode);
  std::string (*probe_of)(int constant);
};

/// The parts of a code object that hold offsets.
struct Body {
  std::string instructions;
  std::string locations;
  std::string handlers;  ///< 3.10 has none: its instructions set handlers up.
};

struct Line {
  std::vector<Run> runs;
  int constant = 0;  ///< The index of what its probes test.
};

/// Puts a probe before each run of each line. Nothing, unless control would then pass a probe
/// exactly where CPython reports that line to a trace function.
std::optional<Body> with_probes(const InstructionSet& set, const Body& body,
                                const std::vector<Line>& lines);

}  // namespace dapdbg::engine::splice
