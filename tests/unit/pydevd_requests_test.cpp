#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "protocol/pydevd/fields.hpp"
#include "protocol/pydevd/line.hpp"
#include "protocol/pydevd/requests.hpp"

namespace dapdbg::pydevd {
namespace {

std::vector<std::string> payloads(LineReader& reader) {
  std::vector<std::string> found;
  while (const auto line = reader.next()) found.push_back(line->message.payload);
  return found;
}

Request parse(const std::string& text) {
  LineReader reader;
  reader.feed(text + "\n");
  return parse_request(reader.next().value_or(Line{}).message);
}

template <typename Expected>
Expected parse_as(const std::string& text) {
  return std::get<Expected>(parse(text));
}

TEST_CASE("pydevd: lines come out the same wherever the stream is cut") {
  const std::string stream = "501\t1\t0.1\tUNIX\r\n\n101\t3\t\n101\t5\n124\t7\t/é 100%.py\n";
  const std::vector<std::string> expected{"0.1\tUNIX", "", "", "/é 100%.py"};
  for (std::size_t size = 1; size <= stream.size(); ++size) {
    LineReader reader;
    std::vector<std::string> found;
    for (std::size_t at = 0; at < stream.size(); at += size) {
      reader.feed(stream.substr(at, size));
      for (const auto& payload : payloads(reader)) found.push_back(payload);
    }
    CHECK(found == expected);
  }
}

TEST_CASE("pydevd: a line may be as long as the limit and no longer") {
  LineReader reader;
  std::string line = "113\t1\t";
  line.resize(kMaxLineBytes, 'x');
  reader.feed(line + "\r\n");
  CHECK(payloads(reader).size() == 1);
  reader.feed(line + "x");
  CHECK_THROWS_WITH_AS(reader.next(), "a line is longer than the limit of 16777216 bytes",
                       FramingError);
}

TEST_CASE("pydevd: another protocol is refused without echoing its control characters") {
  CHECK_THROWS_WITH_AS(
      parse("SSH-2.0\x1b[2J"),
      "not a line of pydevd's protocol: the command is not a number: 'SSH-2.0%1B%5B2J'",
      FramingError);
}

TEST_CASE("pydevd: a breakpoint's condition keeps its line breaks and tabs") {
  const auto request = parse_as<SetBreakpoint>(
      "111\t1\tpython-line\t/a b.py\t12\tf\tALL\t (x@_@NEW_LINE_CHAR@_@@_@TAB_CHAR@_@> 1) \tNone");
  CHECK(request.place.file == "/a b.py");
  CHECK(request.place.line == 12);
  CHECK(request.suspend_all);
  CHECK(request.condition == "(x\n\t> 1)");
  CHECK(request.log_expression.empty());
}

TEST_CASE("pydevd: an exception breakpoint stops on raise, on termination or on both") {
  const auto request = parse_as<SetExceptionBreakpoint>("122\t1\tpython-a.B\tNone\tNone\t2\t0\t1");
  CHECK(request.id == "python-a.B");
  CHECK(request.on_raise);
  CHECK_FALSE(request.on_termination);
  CHECK(parse_as<SetExceptionBreakpoint>("122\t1\tjinja2-x").id == "jinja2-x");
}

TEST_CASE("pydevd: tabs in code are not taken for separators") {
  const auto request = parse_as<Evaluate>("115\t1\tT\t7\tFRAME\tif x:@LINE@\ty = 1\t0\t");
  CHECK(request.code == "if x:\n\ty = 1");
  CHECK(request.statements);
  CHECK_FALSE(request.trim);
  CHECK(request.keep_as.empty());
  CHECK(parse_as<Evaluate>("113\t1\tT\t7\tFRAME\t1\t1\tkept").keep_as == "kept");
  CHECK(parse_as<Assign>("117\t1\tT\t7\tFRAME\tx\t'a\tb'").expression == "'a\tb'");
}

TEST_CASE("pydevd: the group and the offset before a path are optional") {
  const std::vector<std::string> path{"rows", "0"};
  for (const std::string numbers : {"", "0\t", "0\t200\t", "200\t"}) {
    const auto request = parse_as<GetChildren>("110\t1\tT\t7\tFRAME\t" + numbers + "rows\t0");
    CHECK(request.path == path);
    CHECK(request.offset == (numbers.size() > 2 ? 200 : 0));
  }
}

TEST_CASE("pydevd: an array's window comes before its frame") {
  const auto request = parse_as<GetArray>("143\t1\t10\t20\t-1\t-1\t%.2f\tT\t7\tFRAME\t0\ta[1]");
  CHECK(request.first_row == 10);
  CHECK(request.first_column == 20);
  CHECK(request.rows == -1);
  CHECK(request.format == "%.2f");
  CHECK(request.at.frame == "7");
  CHECK(request.expression == "a[1]");
}

TEST_CASE("pydevd: a bad request names the field") {
  CHECK_THROWS_WITH_AS(parse("112\t1\tpython-line\t/a.py"), "the line is missing", FieldError);
  CHECK_THROWS_WITH_AS(parse("127\t1\tT\t0"), "the line is 0, but the least is 1", FieldError);
  CHECK_THROWS_WITH_AS(parse("127\t1\tT\t99999999999"), "the line is not a number: '99999999999'",
                       FieldError);
  CHECK_THROWS_WITH_AS(parse("114\t1\tT\t7\tFRAME\t3"), "there is no variable group 3", FieldError);
  CHECK_THROWS_WITH_AS(parse("113\t1\tT\t7\tFRAME\t1\t"), "the code is missing", FieldError);
  CHECK(parse_as<Unsupported>("777\t1\tx").command == Command{777});
}

}  // namespace
}  // namespace dapdbg::pydevd
