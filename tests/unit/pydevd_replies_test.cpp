#include <doctest/doctest.h>

#include <array>
#include <string>

#include "protocol/pydevd/line.hpp"
#include "protocol/pydevd/replies.hpp"

namespace dapdbg::pydevd {
namespace {

TEST_CASE("pydevd: text is percent-encoded twice, and stays on one line") {
  CHECK(encode(Sequence{2}, output_event("1+1 é\n\"/><", true)) ==
        "116\t2\t<xml><io s=\"1%252B1 %25C3%25A9%250A%2522/%253E%253C\" ctx=\"2\"/></xml>\n");
}

TEST_CASE("pydevd: a frame's file is escaped for XML alone") {
  const std::array frames{Frame{"7", "<module>", "/a+b/\"50%\"&\x01.py", 3}};
  CHECK(suspended_event("T", Command::kSetBreakpoint, "", frames).payload ==
        "<xml><thread id=\"T\" stop_reason=\"111\"><frame id=\"7\" name=\"%3Cmodule%3E\" "
        "file=\"/a+b/&#34;50%&#34;&#38;\uFFFD.py\" line=\"3\"/></thread></xml>");
}

TEST_CASE("pydevd: a value that starts with its type's name survives the IDE's cut") {
  Variable variable;
  variable.type = "str";
  variable.value = "str: x";
  CHECK(variables_reply(Command::kEvaluate, {&variable, 1}).payload ==
        "<xml><var name=\"\" type=\"str\" value=\"str%3A str%3A x\"/></xml>");
}

TEST_CASE("pydevd: a source's leading blank lines survive the IDE's trim") {
  CHECK(source_reply(" \r\n\r\nx = 1\r\n").payload == "# \r\n\r\nx = 1\r\n");
  CHECK(source_reply("x = 1\n").payload == "x = 1\n");
  CHECK(source_reply("").payload.empty());
}

TEST_CASE("pydevd: an array's cells follow their row") {
  const ArrayChunk chunk{"a", 9, 1, {"i", "d", "0", "8"}, std::nullopt, {{"4"}}};
  CHECK(array_reply(chunk).payload ==
        "<xml><array slice=\"a\" rows=\"9\" cols=\"1\" type=\"i\" format=\"d\" min=\"0\" "
        "max=\"8\"/><arraydata rows=\"1\" cols=\"1\"/><row index=\"0\"/>"
        "<var name=\"\" type=\"\" value=\"4\"/></xml>");
}

}  // namespace
}  // namespace dapdbg::pydevd
