#include "runtime/cpython/splice.hpp"

#include "runtime/cpython/python.hpp"

#include <opcode.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

namespace dapdbg::cpython::splice {
namespace {

constexpr int kUnitBytes = 2;
constexpr int kProbeBytes = 2 * kUnitBytes;

/// From the offset of an instruction to the constant of the probe that goes before it.
using Probes = std::map<int, int>;

/// Where an offset ends up. That of a probed instruction becomes the probe's.
int moved(const Probes& probes, int offset) {
  const auto before = std::distance(probes.begin(), probes.lower_bound(offset));
  return offset + (kProbeBytes * static_cast<int>(before));
}

/// 1 for a forward jump, -1 for a backward one, and 0 for any other instruction.
int direction_of(int opcode) {
  switch (opcode) {
    case FOR_ITER:
    case JUMP_FORWARD:
    case JUMP_IF_FALSE_OR_POP:
    case JUMP_IF_TRUE_OR_POP:
    case POP_JUMP_FORWARD_IF_FALSE:
    case POP_JUMP_FORWARD_IF_NONE:
    case POP_JUMP_FORWARD_IF_NOT_NONE:
    case POP_JUMP_FORWARD_IF_TRUE:
    case SEND:
      return 1;
    case JUMP_BACKWARD:
    case JUMP_BACKWARD_NO_INTERRUPT:
    case POP_JUMP_BACKWARD_IF_FALSE:
    case POP_JUMP_BACKWARD_IF_NONE:
    case POP_JUMP_BACKWARD_IF_NOT_NONE:
    case POP_JUMP_BACKWARD_IF_TRUE:
      return -1;
    default:
      return 0;
  }
}

bool holds(const Line& line, int offset) {
  return std::ranges::any_of(
      line.runs, [&](const engine::Run& run) { return run.begin <= offset && offset < run.end; });
}

/// A jump reports the line that it lands on if it goes backward or comes from another line.
bool jump_agrees(const Line& line, int from, int to) {
  const bool is_reported = holds(line, to) && (to < from || !holds(line, from));
  return is_reported == (std::ranges::find(line.runs, to, &engine::Run::begin) != line.runs.end());
}

bool move_instructions(std::string_view old, const std::vector<Line>& lines, const Probes& probes,
                       std::string& out) {
  const auto byte = [&](int at) -> int { return static_cast<std::uint8_t>(old.at(at)); };
  for (int begin = 0, end = 0; begin < std::ssize(old); begin = end) {
    int opcode = EXTENDED_ARG;
    int argument = 0;
    for (; opcode == EXTENDED_ARG && end < std::ssize(old); end += kUnitBytes) {
      opcode = byte(end);
      argument = (argument << 8) | byte(end + 1);
    }
    if (const auto probe = probes.find(begin); probe != probes.end()) {
      out += {LOAD_CONST, static_cast<char>(probe->second), POP_JUMP_FORWARD_IF_FALSE, 0};
    }
    out += old.substr(begin, end - begin);

    const int direction = direction_of(opcode);
    if (direction == 0) continue;
    const int target = end + (direction * argument * kUnitBytes);
    const auto agrees = [&](const Line& line) { return jump_agrees(line, begin, target); };
    if (!std::ranges::all_of(lines, agrees)) return false;
    int distance = direction * (moved(probes, target) - moved(probes, end)) / kUnitBytes;
    for (int back = 1; back < end - begin; back += kUnitBytes, distance >>= 8) {
      out[out.size() - back] = static_cast<char>(distance);
    }
    if (distance != 0) return false;  // It has outgrown its instruction.
  }
  return true;
}

/// Only an entry's first byte has its top bit set, and its low bits count the units that it covers.
bool move_locations(std::string_view old, const Probes& probes, std::string& out) {
  constexpr int kFirst = 0x80;
  constexpr int kNoLocation = 15 << 3;
  int offset = 0;
  for (const char byte : old) {
    if ((byte & kFirst) != 0) {
      if (probes.contains(offset)) out += static_cast<char>(kFirst | kNoLocation | 1);
      offset += ((byte & 7) + 1) * kUnitBytes;
    }
    out += byte;
  }
  return out.size() == old.size() + probes.size();
}

/// The exception table's numbers have six bits a byte, the highest first.
constexpr int kDigitBits = 6;
constexpr int kMoreDigits = 1 << kDigitBits;

int take_number(std::string_view& table) {
  int value = 0;
  for (bool has_more = true; has_more && !table.empty(); table.remove_prefix(1)) {
    value = (value << kDigitBits) | (table.front() & (kMoreDigits - 1));
    has_more = (table.front() & kMoreDigits) != 0;
  }
  return value;
}

void put_number(std::string& table, int value, int flag = 0) {
  if (value >= kMoreDigits) put_number(table, value >> kDigitBits, kMoreDigits);
  table += static_cast<char>((value & (kMoreDigits - 1)) | flag);
}

bool move_handlers(std::string_view old, const std::vector<Line>& lines, const Probes& probes,
                   std::string& out) {
  while (!old.empty()) {
    const int begin = take_number(old) * kUnitBytes;
    const int end = begin + (take_number(old) * kUnitBytes);
    const int handler = take_number(old) * kUnitBytes;
    const int depth = take_number(old);
    // Whether a handler's line is reported depends on where the exception came from.
    if (std::ranges::any_of(lines, [&](const Line& line) { return holds(line, handler); })) {
      return false;
    }
    const std::size_t entry = out.size();
    put_number(out, moved(probes, begin) / kUnitBytes);
    put_number(out, (moved(probes, end) - moved(probes, begin)) / kUnitBytes);
    put_number(out, moved(probes, handler) / kUnitBytes);
    put_number(out, depth);
    out[entry] = static_cast<char>(out[entry] | 0x80);  // The mark of an entry's first byte.
  }
  return true;
}

}  // namespace

std::optional<Body> with_probes(const Body& body, const std::vector<Line>& lines) {
  Probes probes;
  for (const Line& line : lines) {
    if (line.constant > UINT8_MAX) return std::nullopt;
    for (const engine::Run& run : line.runs) probes[run.begin] = line.constant;
  }
  Body result;
  const bool succeeded = move_instructions(body.instructions, lines, probes, result.instructions) &&
                         move_locations(body.locations, probes, result.locations) &&
                         move_handlers(body.handlers, lines, probes, result.handlers);
  return succeeded ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace dapdbg::cpython::splice
