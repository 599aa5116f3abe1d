// What a debuggee tells PyCharm: events, and the replies to requests. Each function takes plain
// text and quotes it, so that nothing from the debugged program can be read as markup.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/pydevd/line.hpp"

namespace dapdbg::pydevd {

struct Frame {
  std::string id;
  std::string function;
  std::string file;
  int line = 0;
};

struct Variable {
  std::string name;
  std::string type;
  std::string module;  ///< Of the type.
  std::string value;   ///< A str comes bare, since the IDE adds the quotes.
  std::string shape;   ///< An array's shape or a collection's length.
  std::string element_type;
  bool has_children = false;
  bool is_error = false;
  bool is_returned = false;
};

enum class CompletionKind : std::uint8_t { kModule, kClass, kFunction, kAttribute };

struct Completion {
  std::string name;
  std::string documentation;
  std::string parameters;
  CompletionKind kind{};
};

/// How the IDE formats and colours the cells of an array, or of one column of a table.
struct CellStyle {
  std::string kind;    ///< NumPy's one-letter `dtype.kind`.
  std::string format;  ///< A printf conversion without its `%`.
  std::string min;
  std::string max;
};

struct Column {
  std::string label;
  CellStyle style;
};

struct TableLabels {
  std::vector<Column> columns;
  std::vector<std::string> rows;
};

/// A window on an array or a data frame.
struct ArrayChunk {
  std::string expression;  ///< Names the two-dimensional slice that is shown.
  std::int64_t total_rows = 0;
  std::int64_t total_columns = 0;
  CellStyle style;
  std::optional<TableLabels> labels;
  std::vector<std::vector<std::string>> cells;  ///< By row. Every row has the same length.
};

Message thread_started_event(std::string_view thread, std::string_view name);
Message thread_ended_event(std::string_view thread);
/// `note` is the log expression's value at a breakpoint, or the id of an exception breakpoint.
Message suspended_event(std::string_view thread, Command reason, std::string_view note,
                        std::span<const Frame> innermost_first);
Message resumed_event(std::string_view thread, Command reason);
Message output_event(std::string_view text, bool is_error);

Message version_reply();
Message error_reply(std::string_view text);
Message source_reply(std::string_view source);
/// `refusal` says why the jump was not made.
Message jump_reply(std::optional<std::string_view> refusal);
Message variables_reply(Command command, std::span<const Variable> variables);
Message completions_reply(std::span<const Completion> completions);
Message array_reply(const ArrayChunk& chunk);

}  // namespace dapdbg::pydevd
