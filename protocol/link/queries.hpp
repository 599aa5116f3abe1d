#pragma once

#include <cstdint>
#include <string>

#include "protocol/link/fields.hpp"

/// What the adapter can ask of a process. Each query is answered by the function `kName` of
/// runtime/python/dapdbg/_inspector/queries.py, which takes the fields as keywords and returns a
/// dict with the fields of `Reply`. A field that the dict lacks keeps its default.
namespace dapdbg::link {

/// The kernel's id of a thread. It outlives the Python thread state of a native callback.
using NativeThread = std::int32_t;
/// Stands for the process as a whole.
inline constexpr NativeThread kNoThread = 0;
/// A frame is named by its depth, the innermost being 0.
inline constexpr std::int32_t kNoFrame = -1;
/// Names an expandable value inside one process. Zero names none.
using Handle = std::int32_t;

struct Nothing {
  DAPDBG_FIELDS();
};

struct Text {
  std::string text;
  DAPDBG_FIELDS(text);
};

template <typename Item>
struct ListOf {
  std::vector<Item> items;
  DAPDBG_FIELDS(items);
};

struct ThreadInfo {
  NativeThread thread = kNoThread;
  std::string name;
  DAPDBG_FIELDS(thread, name);
};

struct Frame {
  std::string name;
  std::string path;       ///< As the program spells it, or a name such as `<string>`.
  std::string real_path;  ///< With symbolic links resolved. Empty for code with no file.
  std::int32_t line = 0;
  bool user_code = false;
  bool label = false;  ///< A heading between frames, with no code of its own.
  DAPDBG_FIELDS(name, path, real_path, line, user_code, label);
};

struct Scope {
  std::string name;
  Handle handle = 0;
  DAPDBG_FIELDS(name, handle);
};

struct Variable {
  std::string name;
  std::string value;
  std::string type;
  std::string shape;
  std::string evaluate_name;
  Handle handle = 0;
  std::int32_t indexed = 0;
  bool lazy = false;
  bool read_only = false;
  DAPDBG_FIELDS(name, value, type, shape, evaluate_name, handle, indexed, lazy, read_only);
};

struct Completion {
  std::string label;
  std::string kind;
  std::string replaces;  ///< The text before the cursor that the label takes the place of.
  DAPDBG_FIELDS(label, kind, replaces);
};

struct ExceptionDetails {
  std::string type;
  std::string qualified_type;
  std::string message;
  std::string traceback;
  std::vector<ExceptionDetails> inner;  ///< Its cause or context, and a group's members.
  DAPDBG_FIELDS(type, qualified_type, message, traceback, inner);
};

struct CodeLines {
  std::string real_path;
  std::vector<std::int32_t> lines;  ///< Ascending.
  DAPDBG_FIELDS(real_path, lines);
};

/// A call instruction, as a range of byte offsets.
struct CallSite {
  std::string label;
  std::int32_t begin = 0;
  std::int32_t end = 0;
  DAPDBG_FIELDS(label, begin, end);
};

struct Module {
  std::string name;
  std::string path;
  std::string version;
  bool user_code = false;
  DAPDBG_FIELDS(name, path, version, user_code);
};

struct ThreadsQuery {
  static constexpr const char* kName = "threads";
  using Reply = ListOf<ThreadInfo>;
  /// These stay in the list for as long as they live, even between two native callbacks.
  std::vector<NativeThread> known;
  DAPDBG_FIELDS(known);
};

struct StackQuery {
  static constexpr const char* kName = "stack";
  using Reply = ListOf<Frame>;
  DAPDBG_FIELDS();
};

struct ScopesQuery {
  static constexpr const char* kName = "scopes";
  using Reply = ListOf<Scope>;
  std::int32_t depth = 0;
  DAPDBG_FIELDS(depth);
};

struct VariablesQuery {
  static constexpr const char* kName = "variables";
  using Reply = ListOf<Variable>;
  Handle handle = 0;
  std::string kind = "all";  ///< Or "indexed", or "named".
  std::int32_t start = 0;
  std::int32_t count = 0;  ///< Zero for all.
  bool hex = false;
  DAPDBG_FIELDS(handle, kind, start, count, hex);
};

struct SetVariableQuery {
  static constexpr const char* kName = "set_variable";
  using Reply = Variable;
  Handle handle = 0;
  std::string name;
  std::string expression;
  bool hex = false;
  DAPDBG_FIELDS(handle, name, expression, hex);
};

struct SetExpressionQuery {
  static constexpr const char* kName = "set_expression";
  using Reply = Variable;
  std::int32_t depth = kNoFrame;
  std::string target;
  std::string expression;
  bool hex = false;
  DAPDBG_FIELDS(depth, target, expression, hex);
};

struct EvaluateQuery {
  static constexpr const char* kName = "evaluate";
  using Reply = Variable;
  std::int32_t depth = kNoFrame;
  std::string source;
  std::string context;  ///< "repl" allows statements; "clipboard" asks for the whole value.
  bool hex = false;
  DAPDBG_FIELDS(depth, source, context, hex);
};

struct CompletionsQuery {
  static constexpr const char* kName = "completions";
  using Reply = ListOf<Completion>;
  std::int32_t depth = kNoFrame;
  std::string text;  ///< Up to the cursor.
  DAPDBG_FIELDS(depth, text);
};

struct ExceptionQuery {
  static constexpr const char* kName = "exception";
  using Reply = ExceptionDetails;
  DAPDBG_FIELDS();
};

struct LinesQuery {
  static constexpr const char* kName = "lines";
  using Reply = CodeLines;
  std::string path;
  DAPDBG_FIELDS(path);
};

struct SourceQuery {
  static constexpr const char* kName = "source";
  using Reply = Text;
  std::string path;
  DAPDBG_FIELDS(path);
};

struct JumpQuery {
  static constexpr const char* kName = "jump";
  using Reply = Nothing;
  std::string path;
  std::int32_t line = 0;
  DAPDBG_FIELDS(path, line);
};

struct CallSitesQuery {
  static constexpr const char* kName = "call_sites";
  using Reply = ListOf<CallSite>;
  std::int32_t depth = 0;
  DAPDBG_FIELDS(depth);
};

struct ModulesQuery {
  static constexpr const char* kName = "modules";
  using Reply = ListOf<Module>;
  DAPDBG_FIELDS();
};

/// A query that only its asker and a handler in inspector/extensions.py understand.
struct ExtensionQuery {
  static constexpr const char* kName = "extension";
  using Reply = Text;  ///< JSON.
  std::int32_t depth = kNoFrame;
  Handle handle = 0;
  std::string name;
  std::string arguments;  ///< A JSON object.
  DAPDBG_FIELDS(depth, handle, name, arguments);
};

struct Failure {
  std::string message;
  DAPDBG_FIELDS(message);
};

using Query =
    std::variant<ThreadsQuery, StackQuery, ScopesQuery, VariablesQuery, SetVariableQuery,
                 SetExpressionQuery, EvaluateQuery, CompletionsQuery, ExceptionQuery, LinesQuery,
                 SourceQuery, JumpQuery, CallSitesQuery, ModulesQuery, ExtensionQuery>;

using Reply = std::variant<Failure, Nothing, Text, ListOf<ThreadInfo>, ListOf<Frame>, ListOf<Scope>,
                           ListOf<Variable>, Variable, ListOf<Completion>, ExceptionDetails,
                           CodeLines, ListOf<CallSite>, ListOf<Module>>;

}  // namespace dapdbg::link
