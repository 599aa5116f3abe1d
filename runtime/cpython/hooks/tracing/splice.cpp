#include "runtime/cpython/hooks/tracing/splice.hpp"

#include "runtime/cpython/capi/python.hpp"

#include <opcode.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

namespace dapdbg::cpython::splice {
namespace {

constexpr int kUnitBytes = 2;
constexpr int kProbeBytes = (PY_VERSION_HEX >= 0x030B0000 ? 2 : 3) * kUnitBytes;

/// From the offset of an instruction to the constant of the probe that goes before it.
using Probes = std::map<int, int>;

/// Where an offset ends up. That of a probed instruction becomes the probe's.
int moved(const Probes& probes, int offset) {
  const auto before = std::distance(probes.begin(), probes.lower_bound(offset));
  return offset + (kProbeBytes * static_cast<int>(before));
}

bool holds(const Line& line, int offset) {
  return std::ranges::any_of(
      line.runs, [&](const engine::Run& run) { return run.begin <= offset && offset < run.end; });
}

/// Whether a handler's line is reported depends on where the exception came from.
bool handler_agrees(const Line& line, int handler) { return !holds(line, handler); }

/// A jump reports the line that it lands on if it goes backward or comes from another line.
bool jump_agrees(const Line& line, int from, int to) {
  const bool is_reported = holds(line, to) && (to < from || !holds(line, from));
  return is_reported == (std::ranges::find(line.runs, to, &engine::Run::begin) != line.runs.end());
}

/// How an instruction's argument names another instruction. A handler's is counted forward.
enum class Jump : std::uint8_t { kNone, kForward, kBackward, kAbsolute, kHandler };

#if PY_VERSION_HEX >= 0x030B0000

std::string probe_of(int constant) {
  return {LOAD_CONST, static_cast<char>(constant), POP_JUMP_FORWARD_IF_FALSE, 0};
}

Jump jump_of(int opcode) {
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
      return Jump::kForward;
    case JUMP_BACKWARD:
    case JUMP_BACKWARD_NO_INTERRUPT:
    case POP_JUMP_BACKWARD_IF_FALSE:
    case POP_JUMP_BACKWARD_IF_NONE:
    case POP_JUMP_BACKWARD_IF_NOT_NONE:
    case POP_JUMP_BACKWARD_IF_TRUE:
      return Jump::kBackward;
    default:
      return Jump::kNone;
  }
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
    const auto agrees = [&](const Line& line) { return handler_agrees(line, handler); };
    if (!std::ranges::all_of(lines, agrees)) return false;
    const std::size_t entry = out.size();
    put_number(out, moved(probes, begin) / kUnitBytes);
    put_number(out, (moved(probes, end) - moved(probes, begin)) / kUnitBytes);
    put_number(out, moved(probes, handler) / kUnitBytes);
    put_number(out, depth);
    out[entry] = static_cast<char>(out[entry] | 0x80);  // The mark of an entry's first byte.
  }
  return true;
}

#else

std::string probe_of(int constant) {
  return {LOAD_CONST, static_cast<char>(constant), UNARY_NOT, 0, POP_TOP, 0};
}

Jump jump_of(int opcode) {
  switch (opcode) {
    case FOR_ITER:
    case JUMP_FORWARD:
      return Jump::kForward;
    case JUMP_ABSOLUTE:
    case JUMP_IF_FALSE_OR_POP:
    case JUMP_IF_NOT_EXC_MATCH:
    case JUMP_IF_TRUE_OR_POP:
    case POP_JUMP_IF_FALSE:
    case POP_JUMP_IF_TRUE:
      return Jump::kAbsolute;
    case SETUP_ASYNC_WITH:
    case SETUP_FINALLY:
    case SETUP_WITH:
      return Jump::kHandler;
    default:
      return Jump::kNone;
  }
}

/// An entry is two bytes: how many bytes of code it covers, and the change of line.
bool move_locations(std::string_view old, const Probes& probes, std::string& out) {
  constexpr char kNoLine = static_cast<char>(-128);
  int offset = 0;
  for (std::string_view rest = old; rest.size() >= 2; rest.remove_prefix(2)) {
    const int length = static_cast<std::uint8_t>(rest.front());
    if (length > 0 && probes.contains(offset)) out += {kProbeBytes, kNoLine};
    offset += length;
    out += rest.substr(0, 2);
  }
  return out.size() == old.size() + (2 * probes.size());
}

#endif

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
      out += probe_of(probe->second);
    }
    out += old.substr(begin, end - begin);

    const Jump jump = jump_of(opcode);
    if (jump == Jump::kNone) continue;
    const int direction = jump == Jump::kBackward ? -1 : 1;
    const int base = jump == Jump::kAbsolute ? 0 : end;
    const int target = base + (direction * argument * kUnitBytes);
    const auto agrees = [&](const Line& line) {
      return jump == Jump::kHandler ? handler_agrees(line, target)
                                    : jump_agrees(line, begin, target);
    };
    if (!std::ranges::all_of(lines, agrees)) return false;
    int distance = direction * (moved(probes, target) - moved(probes, base)) / kUnitBytes;
    for (int back = 1; back < end - begin; back += kUnitBytes, distance >>= 8) {
      out[out.size() - back] = static_cast<char>(distance);
    }
    if (distance != 0) return false;  // It has outgrown its instruction.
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
#if PY_VERSION_HEX >= 0x030B0000
  if (!move_handlers(body.handlers, lines, probes, result.handlers)) return std::nullopt;
#endif
  const bool succeeded = move_instructions(body.instructions, lines, probes, result.instructions) &&
                         move_locations(body.locations, probes, result.locations);
  return succeeded ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace dapdbg::cpython::splice
