#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/engine/line_visits.hpp"

/// Inserts probes into the bytecode of CPython 3.10 or 3.11. A probe tests a constant for truth,
/// ignores the answer, and belongs to no line.
namespace dapdbg::engine::splice {

/// How an instruction's argument names another instruction. A handler's is counted forward. The
/// loop of a `yield from` jumps backward too, but reports no line.
enum class Jump : std::uint8_t { kNone, kForward, kBackward, kAbsolute, kHandler, kResend };

/// What an instruction does to the depth of the stack, and to the frame.
struct Effect {
  std::optional<int> if_next;  ///< Nothing if the next instruction never follows.
  int if_jump = 0;
  bool suspends = false;
};

/// The format of `co_linetable`.
enum class Tables : std::uint8_t { kOf310, kOf311 };

/// What differs between the versions. In both, an instruction is an opcode and an argument byte.
struct InstructionSet {
  Tables tables;
  int extended_arg;  ///< The opcode that gives the next instruction's argument its higher bits.
  Jump (*jump_of)(int opcode);
  std::string (*probe_of)(int constant);
  Effect (*effect_of)(int opcode, int argument);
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

/// Where the probes are, which tells where each instruction went.
struct Layout {
  int probe_bytes = 0;
  std::vector<int> probes;  ///< The original offsets of the instructions after them, in order.

  [[nodiscard]] int in_copy(int offset) const {
    int moved = offset;
    for (const int probe : probes) moved += probe <= offset ? probe_bytes : 0;
    return moved;
  }
  /// Not for the offset of a probe.
  [[nodiscard]] int in_original(int offset) const {
    for (const int probe : probes) offset -= probe < offset ? probe_bytes : 0;
    return offset;
  }
};

struct Spliced {
  Body body;
  Layout layout;
};

/// Puts a probe before each run of each line. Nothing, unless control would then pass a probe
/// exactly where CPython reports that line to a trace function.
std::optional<Spliced> with_probes(const InstructionSet& set, const Body& body,
                                   const std::vector<Line>& lines);

/// Whether a generator could change over to the copy, and back, wherever it is suspended. Its frame
/// cannot grow, so each probe must find a free slot on a stack of `stack_size`. And a line must not
/// be left half done, since the copy and the original each tell a line's visits by themselves.
bool suits_generator(const InstructionSet& set, const Body& body, const std::vector<Line>& lines,
                     int stack_size);

}  // namespace dapdbg::engine::splice
