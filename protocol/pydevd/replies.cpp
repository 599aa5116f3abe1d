#include "protocol/pydevd/replies.hpp"

#include <concepts>

#include "protocol/pydevd/quoting.hpp"

namespace dapdbg::pydevd {
namespace {

/// Builds one XML element, attribute by attribute.
class Element {
 public:
  explicit Element(std::string_view tag) : tag_(tag), start_("<" + tag_) {}

  Element& set(std::string_view name, std::string_view value) {
    return set_escaped(name, quote_value(value));
  }
  Element& set(std::string_view name, std::integral auto value) {
    return set_escaped(name, std::to_string(value));
  }
  Element& set_unless_empty(std::string_view name, std::string_view value) {
    return value.empty() ? *this : set(name, value);
  }
  Element& flag(std::string_view name, bool on) { return on ? set(name, "True") : *this; }
  Element& set_escaped(std::string_view name, std::string_view value) {
    start_.append(" ").append(name).append("=\"").append(value).append("\"");
    return *this;
  }

  [[nodiscard]] std::string close() const { return start_ + "/>"; }
  [[nodiscard]] std::string around(const std::string& children) const {
    return start_ + ">" + children + "</" + tag_ + ">";
  }

 private:
  std::string tag_;
  std::string start_;
};

Message document(Command command, const std::string& elements) {
  return {command, Element("xml").around(elements)};
}

std::string to_xml(const Variable& variable) {
  // The IDE cuts a leading "type: " from a value. Give it one to cut, or the string
  // "str: abc" would be shown as "abc".
  const auto prefix = variable.type + ": ";
  return Element("var")
      .set("name", variable.name)
      .set("type", variable.type)
      .set("value", variable.value.starts_with(prefix) ? prefix + variable.value : variable.value)
      .set_unless_empty("qualifier", variable.module)
      .set_unless_empty("shape", variable.shape)
      .set_unless_empty("arrayElementType", variable.element_type)
      .flag("isContainer", variable.has_children)
      .flag("isErrorOnEval", variable.is_error)
      .flag("isRetVal", variable.is_returned)
      .close();
}

std::string close_with_style(Element& element, const CellStyle& style) {
  return element.set("type", style.kind)
      .set("format", style.format)
      .set("min", style.min)
      .set("max", style.max)
      .close();
}

std::string to_xml(const TableLabels& labels) {
  std::string headers;
  for (const auto& column : labels.columns) {
    headers += close_with_style(Element("colheader").set("label", column.label), column.style);
  }
  for (const auto& label : labels.rows) headers += Element("rowheader").set("label", label).close();
  return Element("headerdata").around(headers);
}

std::string to_xml(const std::vector<std::vector<std::string>>& cells) {
  if (cells.empty()) return {};
  auto xml = Element("arraydata").set("rows", cells.size()).set("cols", cells[0].size()).close();
  Variable cell;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    xml += Element("row").set("index", row).close();  // Its cells follow it; they are not inside.
    for (const auto& text : cells[row]) {
      cell.value = text;
      xml += to_xml(cell);
    }
  }
  return xml;
}

}  // namespace

Message thread_started_event(std::string_view thread, std::string_view name) {
  return document(Command::kThreadStarted,
                  Element("thread").set("id", thread).set("name", name).close());
}

Message thread_ended_event(std::string_view thread) {
  return {Command::kThreadEnded, std::string(thread)};
}

Message suspended_event(std::string_view thread, Command reason, std::string_view note,
                        std::span<const Frame> innermost_first) {
  std::string frames;
  for (const auto& frame : innermost_first) {
    frames += Element("frame")
                  .set("id", frame.id)
                  .set("name", frame.function)
                  .set_escaped("file", escape_xml(frame.file))
                  .set("line", frame.line)
                  .close();
  }
  return document(Command::kSuspend, Element("thread")
                                         .set("id", thread)
                                         .set("stop_reason", static_cast<int>(reason))
                                         .set_unless_empty("message", note)
                                         .around(frames));
}

Message resumed_event(std::string_view thread, Command reason) {
  return {Command::kResume, std::string(thread) + '\t' + std::to_string(static_cast<int>(reason))};
}

Message output_event(std::string_view text, bool is_error) {
  return document(Command::kOutput,
                  Element("io").set("s", text).set("ctx", is_error ? 2 : 1).close());
}

// Any other build number draws a warning from every release of the IDE but one.
Message version_reply() { return {Command::kVersion, "@@BUILD_NUMBER@@"}; }

Message error_reply(std::string_view text) { return {Command::kError, std::string(text)}; }

Message source_reply(std::string_view source) {
  // The IDE trims the payload, which would shift every line of a file that starts with a blank one.
  const auto first = source.find_first_not_of(" \t\r\f");
  const bool starts_blank = first != std::string_view::npos && source[first] == '\n';
  return {Command::kLoadSource, std::string(starts_blank ? "#" : "").append(source)};
}

Message jump_reply(std::optional<std::string_view> refusal) {
  return {Command::kJump, refusal ? std::string("False\t").append(*refusal) : "True"};
}

Message variables_reply(Command command, std::span<const Variable> variables) {
  std::string xml;
  for (const auto& variable : variables) xml += to_xml(variable);
  return document(command, xml);
}

Message completions_reply(std::span<const Completion> completions) {
  std::string xml;
  for (const auto& completion : completions) {
    xml += Element("comp")
               .set("p0", completion.name)
               .set("p1", completion.documentation)
               .set("p2", completion.parameters)
               .set("p3", static_cast<int>(completion.kind))
               .close();
  }
  return document(Command::kGetCompletions, xml);
}

Message array_reply(const ArrayChunk& chunk) {
  auto xml = close_with_style(Element("array")
                                  .set("slice", chunk.expression)
                                  .set("rows", chunk.total_rows)
                                  .set("cols", chunk.total_columns),
                              chunk.style);
  if (chunk.labels) xml += to_xml(*chunk.labels);
  return document(Command::kGetArray, xml + to_xml(chunk.cells));
}

}  // namespace dapdbg::pydevd
