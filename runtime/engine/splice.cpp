#include "runtime/engine/splice.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>

namespace dapdbg::engine::splice {
namespace {

constexpr int kUnitBytes = 2;

struct Probes {
  int bytes = 0;  ///< Of each.
  /// From the offset of an instruction to the constant of the probe that goes before it.
  std::map<int, int> constants;
};

/// Where an offset ends up. That of a probed instruction becomes the probe's.
int moved(const Probes& probes, int offset) {
  const auto before = std::distance(probes.constants.begin(), probes.constants.lower_bound(offset));
  return offset + (probes.bytes * static_cast<int>(before));
}

bool holds(const Line& line, int offset) {
  return std::ranges::any_of(
      line.runs, [&](const Run& run) { return run.begin <= offset && offset < run.end; });
}

/// Whether a handler's line is reported depends on where the exception came from.
bool handler_agrees(const Line& line, int handler) { return !holds(line, handler); }

/// A jump reports the line that it lands on if it goes backward or comes from another line.
bool jump_agrees(const Line& line, int from, int to) {
  const bool is_reported = holds(line, to) && (to < from || !holds(line, from));
  return is_reported == (std::ranges::find(line.runs, to, &Run::begin) != line.runs.end());
}

/// Only an entry's first byte has its top bit set, and its low bits count the units that it covers.
bool move_locations(std::string_view old, const Probes& probes, std::string& out) {
  constexpr int kFirst = 0x80;
  constexpr int kNoLocation = 15 << 3;
  const auto entry = static_cast<char>(kFirst | kNoLocation | ((probes.bytes / kUnitBytes) - 1));
  int offset = 0;
  for (const char byte : old) {
    if ((byte & kFirst) != 0) {
      if (probes.constants.contains(offset)) out += entry;
      offset += ((byte & 7) + 1) * kUnitBytes;
    }
    out += byte;
  }
  return out.size() == old.size() + probes.constants.size();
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

/// An entry is two bytes: how many bytes of code it covers, and the change of line.
bool move_lines(std::string_view old, const Probes& probes, std::string& out) {
  constexpr char kNoLine = static_cast<char>(-128);
  int offset = 0;
  for (std::string_view rest = old; rest.size() >= 2; rest.remove_prefix(2)) {
    const int length = static_cast<std::uint8_t>(rest.front());
    if (length > 0 && probes.constants.contains(offset))
      out += {static_cast<char>(probes.bytes), kNoLine};
    offset += length;
    out += rest.substr(0, 2);
  }
  return out.size() == old.size() + (2 * probes.constants.size());
}

bool move_instructions(const InstructionSet& set, std::string_view old,
                       const std::vector<Line>& lines, const Probes& probes, std::string& out) {
  const auto byte = [&](int at) -> int { return static_cast<std::uint8_t>(old.at(at)); };
  for (int begin = 0, end = 0; begin < std::ssize(old); begin = end) {
    int opcode = set.extended_arg;
    int argument = 0;
    for (; opcode == set.extended_arg && end < std::ssize(old); end += kUnitBytes) {
      opcode = byte(end);
      argument = (argument << 8) | byte(end + 1);
    }
    if (const auto probe = probes.constants.find(begin); probe != probes.constants.end()) {
      out += set.probe_of(probe->second);
    }
    out += old.substr(begin, end - begin);

    const Jump jump = set.jump_of(opcode);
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

std::optional<Body> with_probes(const InstructionSet& set, const Body& body,
                                const std::vector<Line>& lines) {
  Probes probes{.bytes = static_cast<int>(set.probe_of(0).size()), .constants = {}};
  for (const Line& line : lines) {
    if (line.constant > UINT8_MAX) return std::nullopt;
    for (const Run& run : line.runs) probes.constants[run.begin] = line.constant;
  }
  Body result;
  const auto move_table = set.tables == Tables::kOf311 ? move_locations : move_lines;
  const bool succeeded =
      move_handlers(body.handlers, lines, probes, result.handlers) &&
      move_instructions(set, body.instructions, lines, probes, result.instructions) &&
      move_table(body.locations, probes, result.locations);
  return succeeded ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace dapdbg::engine::splice
