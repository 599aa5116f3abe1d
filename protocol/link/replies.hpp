#pragma once

#include <cstdint>
#include <string>

#include "protocol/link/fields.hpp"

/// What a process answers to the queries of queries.hpp.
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

/// What `multiprocessing` calls a thread's process and `threading` the thread, where they do. These
/// can be read without the GIL.
struct PythonNames {
  std::string process;
  std::string thread;
  DAPDBG_FIELDS(process, thread);
};

struct ThreadInfo {
  NativeThread thread = kNoThread;
  std::string name;  ///< Empty while the GIL is stuck, when `names` stands in.
  PythonNames names;
  DAPDBG_FIELDS(thread, name, names);
};

enum class FrameKind : std::uint8_t { kPython, kNative, kLast = kNative };

/// A native frame has a path and a line only where its library has debug information, and a name
/// only where it has a symbol. It has no variables.
struct Frame {
  std::string name;
  std::string path;       ///< As the program spells it, or a name such as `<string>`.
  std::string real_path;  ///< With symbolic links resolved. Empty for code with no file.
  std::int32_t line = 0;
  bool user_code = false;
  bool label = false;        ///< A heading between frames, with no code of its own.
  bool can_restart = false;  ///< It is part of a stage that can be replayed.
  FrameKind kind = FrameKind::kPython;
  std::string library;       ///< The path of the file that has a native frame's machine code.
  std::int64_t address = 0;  ///< In `library`, as `addr2line` takes it, or else in the process.
  DAPDBG_FIELDS(name, path, real_path, line, user_code, label, can_restart, kind, library, address);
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

enum class ThreadState : std::uint8_t {
  kHoldsGil,
  kAwaitsGil,
  kRunsWithoutGil,
  kBlocked,
  kLast = kBlocked
};

/// A frame that was read with no GIL.
struct SampledFrame {
  std::string function;
  std::string path;
  std::int32_t line = 0;
  std::string callee;  ///< What an innermost frame is calling, where its source tells.
  // As in `Frame`. A native frame with no address says that frames are missing, and why.
  FrameKind kind = FrameKind::kPython;
  std::string library;
  std::int64_t address = 0;
  DAPDBG_FIELDS(function, path, line, callee, kind, library, address);
};

struct ThreadStack {
  NativeThread thread = kNoThread;
  ThreadState state = ThreadState::kBlocked;
  std::vector<SampledFrame> frames;  ///< Innermost first.
  PythonNames names;
  DAPDBG_FIELDS(thread, state, frames, names);
};

struct HotLine {
  SampledFrame frame;
  std::int32_t samples = 0;
  DAPDBG_FIELDS(frame, samples);
};

/// In how many samples a thread was in each state, and where it was when it was working.
struct GilUse {
  NativeThread thread = kNoThread;
  std::int32_t holds_gil = 0;
  std::int32_t awaits_gil = 0;
  std::int32_t runs_without_gil = 0;
  std::int32_t blocked = 0;
  std::vector<HotLine> lines;
  DAPDBG_FIELDS(thread, holds_gil, awaits_gil, runs_without_gil, blocked, lines);
};

struct GilProfile {
  std::int32_t samples = 0;
  std::vector<GilUse> threads;
  DAPDBG_FIELDS(samples, threads);
};

struct ThreadActivity {
  NativeThread thread = kNoThread;
  std::string name;
  std::string awaits;  ///< Such as "awaits batch 2 from worker 0", or empty.
  std::int32_t awaited_pid = 0;
  DAPDBG_FIELDS(thread, name, awaits, awaited_pid);
};

struct Activity {
  std::vector<ThreadActivity> threads;
  std::string doing;  ///< Such as "on sample 5", or empty.
  DAPDBG_FIELDS(threads, doing);
};

struct Evaluation {
  bool is_launcher = false;  ///< The process only starts the ranks, so it has evaluated nothing.
  std::string name;          ///< The thread's.
  std::string value;
  std::string digest;  ///< Of more of the value than `value` has room for.
  std::string error;   ///< What it raised, if it has no value.
  DAPDBG_FIELDS(is_launcher, name, value, digest, error);
};

struct ReplayPlan {
  bool stops = false;  ///< The stage has a line of the user's to stop at.
  DAPDBG_FIELDS(stops);
};

struct Blob {
  std::string name;
  std::string bytes;
  DAPDBG_FIELDS(name, bytes);
};

/// JSON, with the bytes that it refers to by name.
struct Document {
  std::string json;
  std::vector<Blob> blobs;
  DAPDBG_FIELDS(json, blobs);
};

struct Failure {
  std::string message;
  DAPDBG_FIELDS(message);
};

using Reply = std::variant<Failure, Nothing, Text, ListOf<ThreadInfo>, ListOf<Frame>, ListOf<Scope>,
                           ListOf<Variable>, Variable, ListOf<Completion>, ExceptionDetails,
                           CodeLines, ListOf<CallSite>, ListOf<Module>, Activity, Evaluation,
                           ReplayPlan, ListOf<ThreadStack>, GilProfile, Document>;

}  // namespace dapdbg::link
