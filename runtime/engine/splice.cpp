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

struct Instruction {
  int begin = 0;  ///< Of its prefixes, if it has any.
  int end = 0;
  int opcode = 0;
  int argument = 0;
  Jump jump = Jump::kNone;

  [[nodiscard]] int direction() const {
    return jump == Jump::kBackward || jump == Jump::kResend ? -1 : 1;
  }
  [[nodiscard]] int base() const { return jump == Jump::kAbsolute ? 0 : end; }
  [[nodiscard]] int target() const { return base() + (direction() * argument * kUnitBytes); }
};

/// An entry of the exception table.
struct Handler {
  int begin = 0;
  int end = 0;
  int target = 0;
  int depth_and_lasti = 0;
};

std::vector<Instruction> decode(const InstructionSet& set, std::string_view code) {
  const auto byte = [&](int at) -> int { return static_cast<std::uint8_t>(code.at(at)); };
  std::vector<Instruction> instructions;
  for (int at = 0; at < std::ssize(code);) {
    Instruction next{.begin = at, .opcode = set.extended_arg};
    for (; next.opcode == set.extended_arg && at < std::ssize(code); at += kUnitBytes) {
      next.opcode = byte(at);
      next.argument = (next.argument << 8) | byte(at + 1);
    }
    next.end = at;
    next.jump = set.jump_of(next.opcode);
    instructions.push_back(next);
  }
  return instructions;
}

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
bool jump_agrees(const Line& line, const Instruction& from) {
  const int to = from.target();
  if (from.jump == Jump::kHandler) return handler_agrees(line, to);
  const bool loops = to < from.begin && from.jump != Jump::kResend;
  const bool is_reported = holds(line, to) && (loops || !holds(line, from.begin));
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

std::vector<Handler> read_handlers(std::string_view table) {
  std::vector<Handler> handlers;
  while (!table.empty()) {
    Handler& handler = handlers.emplace_back();
    handler.begin = take_number(table) * kUnitBytes;
    handler.end = handler.begin + (take_number(table) * kUnitBytes);
    handler.target = take_number(table) * kUnitBytes;
    handler.depth_and_lasti = take_number(table);
  }
  return handlers;
}

bool move_handlers(std::string_view old, const std::vector<Line>& lines, const Probes& probes,
                   std::string& out) {
  for (const Handler& handler : read_handlers(old)) {
    const auto agrees = [&](const Line& line) { return handler_agrees(line, handler.target); };
    if (!std::ranges::all_of(lines, agrees)) return false;
    const std::size_t entry = out.size();
    put_number(out, moved(probes, handler.begin) / kUnitBytes);
    put_number(out, (moved(probes, handler.end) - moved(probes, handler.begin)) / kUnitBytes);
    put_number(out, moved(probes, handler.target) / kUnitBytes);
    put_number(out, handler.depth_and_lasti);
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
  for (const Instruction& each : decode(set, old)) {
    if (const auto probe = probes.constants.find(each.begin); probe != probes.constants.end()) {
      out += set.probe_of(probe->second);
    }
    out += old.substr(each.begin, each.end - each.begin);

    if (each.jump == Jump::kNone) continue;
    const auto agrees = [&](const Line& line) { return jump_agrees(line, each); };
    if (!std::ranges::all_of(lines, agrees)) return false;
    const int bytes = moved(probes, each.target()) - moved(probes, each.base());
    int distance = each.direction() * bytes / kUnitBytes;
    for (int back = 1; back < each.end - each.begin; back += kUnitBytes, distance >>= 8) {
      out[out.size() - back] = static_cast<char>(distance);
    }
    if (distance != 0) return false;  // It has outgrown its instruction.
  }
  return true;
}

/// From the offset of each instruction of a generator that can run, to the stack's depth before it.
std::map<int, int> stack_depths(const InstructionSet& set, const Body& body) {
  // A generator starts with the value that was sent to it. A handler starts with the exception, and
  // below that maybe the offset that raised it.
  std::vector<std::pair<int, int>> pending{{0, 1}};
  for (const Handler& handler : read_handlers(body.handlers)) {
    const int depth = (handler.depth_and_lasti >> 1) + (handler.depth_and_lasti & 1) + 1;
    pending.emplace_back(handler.target, depth);
  }
  const std::vector<Instruction> instructions = decode(set, body.instructions);
  std::map<int, int> depths;
  while (!pending.empty()) {
    const auto [offset, depth] = pending.back();
    pending.pop_back();
    const auto next = std::ranges::lower_bound(instructions, offset, {}, &Instruction::begin);
    if (next == instructions.end() || !depths.emplace(offset, depth).second) continue;
    const Effect effect = set.effect_of(next->opcode, next->argument);
    if (effect.if_next) pending.emplace_back(next->end, depth + *effect.if_next);
    if (next->jump != Jump::kNone) pending.emplace_back(next->target(), depth + effect.if_jump);
  }
  return depths;
}

}  // namespace

std::optional<Spliced> with_probes(const InstructionSet& set, const Body& body,
                                   const std::vector<Line>& lines) {
  Probes probes{.bytes = static_cast<int>(set.probe_of(0).size()), .constants = {}};
  for (const Line& line : lines) {
    if (line.constant > UINT8_MAX) return std::nullopt;
    for (const Run& run : line.runs) probes.constants[run.begin] = line.constant;
  }
  Spliced result{.body = {}, .layout = {.probe_bytes = probes.bytes, .probes = {}}};
  for (const auto& [offset, constant] : probes.constants) result.layout.probes.push_back(offset);
  const auto move_table = set.tables == Tables::kOf311 ? move_locations : move_lines;
  const bool succeeded =
      move_handlers(body.handlers, lines, probes, result.body.handlers) &&
      move_instructions(set, body.instructions, lines, probes, result.body.instructions) &&
      move_table(body.locations, probes, result.body.locations);
  return succeeded ? std::optional(std::move(result)) : std::nullopt;
}

bool suits_generator(const InstructionSet& set, const Body& body, const std::vector<Line>& lines,
                     int stack_size) {
  const std::map<int, int> depths = stack_depths(set, body);
  const std::vector<Instruction> instructions = decode(set, body.instructions);
  const auto suspends_between = [&](const Run& first, const Run& second) {
    return std::ranges::any_of(instructions, [&](const Instruction& each) {
      return first.begin <= each.begin && each.begin < second.begin &&
             set.effect_of(each.opcode, each.argument).suspends;
    });
  };
  for (const Line& line : lines) {
    const Run* previous = nullptr;
    for (const Run& run : line.runs) {
      const auto depth = depths.find(run.begin);
      if (depth != depths.end() && depth->second >= stack_size) return false;
      if (previous != nullptr && !run.restarts && suspends_between(*previous, run)) return false;
      previous = &run;
    }
  }
  return true;
}

}  // namespace dapdbg::engine::splice
