#include "runtime/engine/splice.hpp"

#include <doctest/doctest.h>

#include <initializer_list>

#include "runtime/engine/line_table.hpp"

namespace splice_test {
namespace {

using dapdbg::engine::find_line;
using dapdbg::engine::find_span;
using namespace dapdbg::engine::splice;

/// A made-up instruction set with one opcode for each kind of jump.
enum Opcode : std::uint8_t {
  kWork = 1,
  kForward,
  kBackward,
  kGoTo,
  kTry,
  kWide,
  kLoad,
  kTest,
  kYield,
  kResend
};

std::string bytes(std::initializer_list<int> values) { return {values.begin(), values.end()}; }

Jump jump_of(int opcode) {
  if (opcode == kForward) return Jump::kForward;
  if (opcode == kBackward) return Jump::kBackward;
  if (opcode == kGoTo) return Jump::kAbsolute;
  if (opcode == kResend) return Jump::kResend;
  return opcode == kTry ? Jump::kHandler : Jump::kNone;
}

std::string probe(int constant) { return bytes({kLoad, constant, kTest, 0}); }

Effect effect_of(int opcode, int /*argument*/) {
  if (opcode == kGoTo) return {};
  if (opcode == kLoad || opcode == kTest) return {.if_next = opcode == kLoad ? 1 : -1};
  return {.if_next = 0, .if_jump = opcode == kTry ? 2 : 0, .suspends = opcode == kYield};
}

constexpr InstructionSet kNew{Tables::kOf311, kWide, jump_of, probe, effect_of};
constexpr InstructionSet kOld{Tables::kOf310, kWide, jump_of, probe, effect_of};

std::string work(int count) {
  std::string instructions;
  while (count-- > 0) instructions += bytes({kWork, 0});
  return instructions;
}

/// Each instruction is on a line of its own, counting from 1.
Body body_of(const InstructionSet& set, const std::string& instructions) {
  const std::string entry = set.tables == Tables::kOf311 ? bytes({0xE8, 2}) : bytes({2, 1});
  Body body{.instructions = instructions};
  while (body.locations.size() < instructions.size()) body.locations += entry;
  return body;
}

/// A line of the instructions from `first` up to `end`.
Line line(int first, int end, int constant = 7) { return {{{2 * first, 2 * end}}, constant}; }

std::string spliced(const std::string& instructions, const std::vector<Line>& lines) {
  const std::optional<Spliced> result = with_probes(kNew, body_of(kNew, instructions), lines);
  return result ? result->body.instructions : "refused";
}

Body probed(const InstructionSet& set, const Body& body, const std::vector<Line>& lines) {
  const std::optional<Spliced> result = with_probes(set, body, lines);
  REQUIRE(result.has_value());
  return result.value_or(Spliced{}).body;
}

}  // namespace

TEST_CASE("a probe goes before each run of each line") {
  const Line in_two_pieces{{{0, 2}, {6, 8}}, 9};
  CHECK(spliced(work(4), {in_two_pieces, line(1, 3)}) ==
        probe(9) + work(1) + probe(7) + work(2) + probe(9) + work(1));
  CHECK(spliced(work(4), {}) == work(4));
}

TEST_CASE("a jump over a probe grows, and one to a probed line lands on the probe") {
  CHECK(spliced(bytes({kForward, 1}) + work(2), {line(1, 2)}) ==
        bytes({kForward, 3}) + probe(7) + work(2));
  CHECK(spliced(bytes({kForward, 1}) + work(2), {line(2, 3)}) ==
        bytes({kForward, 1}) + work(1) + probe(7) + work(1));
  CHECK(spliced(work(2) + bytes({kBackward, 2}), {line(1, 2)}) ==
        work(1) + probe(7) + work(1) + bytes({kBackward, 4}));
  CHECK(spliced(work(2) + bytes({kGoTo, 1}), {line(0, 1), line(1, 2)}) ==
        probe(7) + work(1) + probe(7) + work(1) + bytes({kGoTo, 3}));
}

TEST_CASE("a jump carries into its prefix, and is refused if it has none") {
  CHECK(spliced(bytes({kWide, 1, kForward, 255}) + work(512), {line(5, 6)}) ==
        bytes({kWide, 2, kForward, 1}) + work(3) + probe(7) + work(509));
  CHECK(spliced(bytes({kForward, 253}) + work(256), {line(5, 6)})
            .starts_with(bytes({kForward, 255})));
  CHECK(spliced(bytes({kForward, 254}) + work(256), {line(5, 6)}) == "refused");
}

TEST_CASE("a line is refused unless its probes are passed just where it is reported") {
  SUBCASE("a jump from another line enters it halfway") {
    CHECK(spliced(bytes({kForward, 1}) + work(2), {line(1, 3)}) == "refused");
  }
  SUBCASE("it loops back into its own middle") {
    CHECK(spliced(work(2) + bytes({kBackward, 2}), {line(0, 3)}) == "refused");
  }
  SUBCASE("it jumps ahead to another of its runs, which reports nothing") {
    CHECK(spliced(bytes({kForward, 1}) + work(2), {Line{{{0, 2}, {4, 6}}, 7}}) == "refused");
  }
  SUBCASE("a handler starts in it") {
    CHECK(spliced(bytes({kTry, 1}) + work(2), {line(2, 3)}) == "refused");
  }
  SUBCASE("but a jump ahead within one run is harmless") {
    CHECK(spliced(bytes({kForward, 1}) + work(2), {line(0, 3)}) ==
          probe(7) + bytes({kForward, 1}) + work(2));
  }
}

TEST_CASE("the loop of a yield from may stay within a probed line") {
  CHECK(spliced(work(2) + bytes({kResend, 2}), {line(0, 3)}) ==
        probe(7) + work(2) + bytes({kResend, 2}));
  CHECK(spliced(work(2) + bytes({kResend, 3}), {line(0, 3)}) == "refused");
}

TEST_CASE("the layout tells where each instruction went, and where it came from") {
  const Body body = body_of(kNew, work(4));
  const auto layout = with_probes(kNew, body, {line(0, 1), line(2, 3)}).value_or(Spliced{}).layout;
  for (const auto& [original, copy] : {std::pair{-2, -2}, {0, 4}, {2, 6}, {4, 12}, {6, 14}}) {
    CHECK(layout.in_copy(original) == copy);
    CHECK(layout.in_original(copy) == original);
  }
}

TEST_CASE("a generator's probe needs a free slot on the stack") {
  const auto suits = [](const Body& body, int at) {
    return suits_generator(kNew, body, {line(at, at + 1)}, 2);
  };
  const Body straight = body_of(kNew, bytes({kLoad, 0, kTest, 0}) + work(1));
  CHECK(suits(straight, 0));
  CHECK(!suits(straight, 1));
  CHECK(suits(straight, 2));

  Body handled = body_of(kNew, bytes({kTest, 0, kTry, 1, kGoTo, 2}) + work(1));
  CHECK(suits(handled, 2));
  CHECK(!suits(handled, 3));
  handled = body_of(kNew, bytes({kGoTo, 0}) + work(2));
  handled.handlers = bytes({0x80, 1, 1, 0});
  CHECK(suits(handled, 2));
  handled.handlers = bytes({0x80, 1, 1, 1});  // It pushes the offset too.
  CHECK(!suits(handled, 2));
}

TEST_CASE("a generator must not be suspended with a probed line half done") {
  const Body body = body_of(kNew, work(1) + bytes({kYield, 0}) + work(3));
  CHECK(!suits_generator(kNew, body, {Line{{{0, 2}, {4, 6}}}}, 2));
  CHECK(suits_generator(kNew, body, {Line{{{0, 2}, {4, 6, true}}}}, 2));
  CHECK(suits_generator(kNew, body, {Line{{{4, 6}, {8, 10}}}}, 2));
}

TEST_CASE("a probe's constant must fit in one byte") {
  CHECK(spliced(work(1), {line(0, 1, 255)}) == probe(255) + work(1));
  CHECK(spliced(work(1), {line(0, 1, 256)}) == "refused");
}

TEST_CASE("the exception table moves with the code that it covers") {
  Body body = body_of(kNew, work(70));
  body.handlers = bytes({0x80 | 1, 3, 62, 5});  // Start, length, handler and depth.
  CHECK(probed(kNew, body, {line(1, 2)}).handlers == bytes({0x80 | 1, 5, 64 | 1, 0, 5}));
  CHECK(probed(kNew, body, {line(0, 1), line(4, 5)}).handlers ==
        bytes({0x80 | 3, 3, 64 | 1, 2, 5}));
  CHECK(!with_probes(kNew, body, {line(62, 63)}));
}

TEST_CASE("every instruction keeps its line, and a probe has none") {
  const std::string now = probed(kNew, body_of(kNew, work(3)), {line(1, 2)}).locations;
  CHECK(now == bytes({0xE8, 2, 0xF9, 0xE8, 2, 0xE8, 2}));
  const std::string old = probed(kOld, body_of(kOld, work(3)), {line(1, 2)}).locations;
  CHECK(old == bytes({2, 1, 4, -128, 2, 1, 2, 1}));
  for (const auto& [instruction, expected] : {std::pair{0, 1}, {3, 2}, {4, 3}}) {
    CHECK(find_span(now, 0, instruction).line == expected);
    CHECK(find_line(old, 0, instruction).line == expected);
  }
}

TEST_CASE("a run that starts inside an entry of the line table is refused") {
  CHECK(!with_probes(kNew, {work(2), bytes({0xE9, 2}), ""}, {line(1, 2)}));
  CHECK(!with_probes(kOld, {work(2), bytes({4, 1}), ""}, {line(1, 2)}));
}

TEST_CASE("each form of location is read") {
  const std::string table = bytes({0x80 | (2 << 3), 0x35,                   // Short.
                                   0x80 | (12 << 3) | 1, 4, 90,             // Two lines on.
                                   0x80 | (13 << 3), 3,                     // One back, no columns.
                                   0x80 | (14 << 3), 64 | 8, 3, 2, 5, 1});  // Long.
  const auto span = [&](int instruction) {
    const auto found = find_span(table, 10, instruction);
    return std::vector{found.line, found.end_line, found.column, found.end_column};
  };
  CHECK(span(0) == std::vector{10, 10, 19, 24});
  CHECK(span(1) == std::vector{12, 12, 4, 90});
  CHECK(span(2) == span(1));
  CHECK(span(3) == std::vector{11, 11, -1, -1});
  CHECK(span(4) == std::vector{111, 113, 4, 0});
  CHECK(find_span("", 10, 5).line == 10);
}

}  // namespace splice_test
