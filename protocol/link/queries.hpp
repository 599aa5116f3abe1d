#pragma once

#include <cstdint>
#include <string>

#include "protocol/link/replies.hpp"

/// What the adapter can ask of a process. A query with a `kName` is answered by the function of
/// that name in runtime/python/dapdbg/_inspector, which takes the fields as keywords and returns a
/// dict with the fields of `Reply`. A field that the dict lacks keeps its default.
namespace dapdbg::link {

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

struct ActivityQuery {
  static constexpr const char* kName = "activity";
  using Reply = Activity;
  DAPDBG_FIELDS();
};

/// In a parked thread's top frame, or else where the main thread is in the user's code.
struct EvaluateHereQuery {
  static constexpr const char* kName = "evaluate_here";
  using Reply = Evaluation;
  std::string expression;
  DAPDBG_FIELDS(expression);
};

/// Takes any edits, and has the thread go back to the start of a frame's stage when it goes on.
struct PrepareReplayQuery {
  static constexpr const char* kName = "prepare_replay";
  using Reply = ReplayPlan;
  std::int32_t depth = kNoFrame;
  DAPDBG_FIELDS(depth);
};

struct ReloadEditsQuery {
  static constexpr const char* kName = "reload_edits";
  using Reply = Nothing;
  DAPDBG_FIELDS();
};

/// What a recording holds of every process: its threads' names, waits and positions, and so on.
struct OverviewQuery {
  static constexpr const char* kName = "overview";
  using Reply = Document;
  DAPDBG_FIELDS();
};

/// One thread's stack with its variables, for a recording. It may be running.
struct CaptureQuery {
  static constexpr const char* kName = "capture";
  using Reply = Document;
  NativeThread target = kNoThread;
  std::int32_t depth = 0;  ///< Levels below each variable.
  bool is_brief = false;   ///< Only the innermost frame has variables, and no array has data.
  std::int32_t most_bytes = 0;
  std::int32_t most_milliseconds = 0;
  DAPDBG_FIELDS(target, depth, is_brief, most_bytes, most_milliseconds);
};

// Taking the GIL would spoil the answers to these two, so runtime/cpython/sampler gives them.

struct StackDumpQuery {
  using Reply = ListOf<ThreadStack>;
  bool native = false;            ///< With the C and C++ frames among the Python ones.
  NativeThread only = kNoThread;  ///< The one thread that is wanted, if not all.
  DAPDBG_FIELDS(native, only);
};

struct GilQuery {
  using Reply = GilProfile;
  DAPDBG_FIELDS();
};

/// A query that only its asker and a handler in _inspector/extensions.py understand.
struct ExtensionQuery {
  static constexpr const char* kName = "extension";
  using Reply = Text;  ///< JSON.
  std::int32_t depth = kNoFrame;
  Handle handle = 0;
  std::string name;
  std::string arguments;  ///< A JSON object.
  DAPDBG_FIELDS(depth, handle, name, arguments);
};

using Query = std::variant<ThreadsQuery, StackQuery, ScopesQuery, VariablesQuery, SetVariableQuery,
                           SetExpressionQuery, EvaluateQuery, CompletionsQuery, ExceptionQuery,
                           LinesQuery, SourceQuery, JumpQuery, CallSitesQuery, ModulesQuery,
                           ActivityQuery, EvaluateHereQuery, PrepareReplayQuery, ReloadEditsQuery,
                           StackDumpQuery, GilQuery, ExtensionQuery, OverviewQuery, CaptureQuery>;

}  // namespace dapdbg::link
