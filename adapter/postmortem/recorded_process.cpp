#include "adapter/postmortem/recorded_process.hpp"

#include <algorithm>

#include "adapter/postmortem/image.hpp"
#include "adapter/postmortem/lookup.hpp"
#include "adapter/postmortem/report.hpp"
#include "protocol/recording/json.hpp"

namespace dapdbg::postmortem {
namespace {

/// An editor shows scopes only for a frame, and a frame only with a source. So a thread with no
/// stack is given one frame, whose source is the report.
constexpr const char* kReportSource = "<recording>";
/// For a client that does not ask for pages.
constexpr std::int64_t kMostRows = 10'000;

const char* why_not(const link::Query& query) {
  if (link::holds_any<link::SetVariableQuery, link::SetExpressionQuery>(query)) {
    return "a recording's values cannot be changed";
  }
  if (link::holds_any<link::LinesQuery>(query)) return "A recording does not run.";
  return "that needs a running job, and this is a recording";
}

/// With no depth, the frame that the user would look at.
const recording::Frame* frame_at(const recording::Thread& thread, std::int32_t depth) {
  if (depth < 0) return users_frame(thread);
  return depth < std::ssize(thread.frames) ? &thread.frames[depth] : nullptr;
}

link::FrameKind kind_of(const recording::Frame& frame) {
  return frame.native ? link::FrameKind::kNative : link::FrameKind::kPython;
}

link::ThreadState state_of(const recording::Thread& thread) {
  if (thread.state == "holds the GIL") return link::ThreadState::kHoldsGil;
  if (thread.state == "awaits the GIL") return link::ThreadState::kAwaitsGil;
  if (thread.state == "runs without the GIL") return link::ThreadState::kRunsWithoutGil;
  return link::ThreadState::kBlocked;
}

link::ExceptionDetails details_of(const recording::Exception& exception) {
  link::ExceptionDetails details{exception.type, exception.qualified_type, exception.message,
                                 exception.traceback};
  for (const auto& inner : exception.inner) details.inner.push_back(details_of(inner));
  return details;
}

}  // namespace

RecordedProcess::RecordedProcess(const Part& part, const recording::Process& process,
                                 Sources& sources, std::string suffix)
    : part_(part),
      recording_(part.recording),
      process_(process),
      sources_(sources),
      suffix_(std::move(suffix)) {}

link::Reply RecordedProcess::answer(link::NativeThread thread, const link::Query& query) {
  const auto try_reply = [&](const auto& asked) -> link::Reply {
    if constexpr (requires { this->reply(thread_with(thread), asked); }) {
      return this->reply(thread_with(thread), asked);
    } else {
      return link::Failure{why_not(query)};
    }
  };
  try {
    return std::visit(try_reply, query);
  } catch (const recording::Error& error) {
    return link::Failure{error.what()};
  }
}

const recording::Thread& RecordedProcess::thread_with(link::NativeThread id) const {
  const auto found =
      std::ranges::find(process_.threads, id == link::kNoThread ? process_.pid : id, &Thread::id);
  if (found == process_.threads.end()) throw recording::Error("that thread was not recorded");
  return *found;
}

const Value& RecordedProcess::value_with(link::Handle handle) const {
  return values_.at(handle - 1);
}

link::Handle RecordedProcess::issue(Value value) {
  values_.push_back(std::move(value));
  return static_cast<link::Handle>(values_.size());
}

link::Variable RecordedProcess::describe(Value value) {
  link::Variable row{.name = value.name,
                     .value = value.text,
                     .type = value.type,
                     .shape = value.shape,
                     .evaluate_name = value.expression,
                     .indexed = static_cast<std::int32_t>(value.row_count()),
                     .read_only = true};
  if (!value.children.empty() || value.truncated || row.indexed > 0) {
    row.handle = issue(std::move(value));
  }
  return row;
}

link::Reply RecordedProcess::reply(const Thread&, const link::ThreadsQuery&) const {
  link::ListOf<link::ThreadInfo> threads;
  for (const Thread& each : process_.threads)
    threads.items.push_back({each.id, each.name + suffix_});
  return threads;
}

link::Reply RecordedProcess::reply(const Thread&, const link::ActivityQuery&) const {
  link::Activity activity;
  // The recorded text of a wait says what the awaited worker was doing, so `doing` stays empty.
  for (const Thread& each : process_.threads) {
    activity.threads.push_back({each.id, each.name + suffix_, each.awaits, each.awaited_pid});
  }
  return activity;
}

link::Reply RecordedProcess::reply(const Thread& thread, const link::StackQuery&) {
  link::ListOf<link::Frame> stack;
  for (const recording::Frame& frame : thread.frames) {
    // A frame with no real path has its source sent from here.
    const bool is_on_disk = sources_.on_disk(frame.path) == OnDisk::kSame;
    stack.items.push_back({.name = frame.name,
                           .path = frame.path,
                           .real_path = is_on_disk ? frame.path : "",
                           .line = frame.line,
                           .user_code = frame.user_code,
                           .label = frame.label,
                           .kind = kind_of(frame),
                           .library = frame.library,
                           .address = static_cast<std::int64_t>(frame.address)});
  }
  if (stack.items.empty()) {
    const std::string why = process_.ended ? "the process had ended" : process_.problem;
    stack.items.push_back({.name = why.empty() ? "(no stack)" : "(no stack: " + why + ")",
                           .path = kReportSource,
                           .line = 1,
                           .user_code = true});
  }
  return stack;
}

link::Reply RecordedProcess::reply(const Thread&, const link::StackDumpQuery& query) const {
  link::ListOf<link::ThreadStack> stacks;
  for (const Thread& thread : process_.threads) {
    if (query.only != link::kNoThread && query.only != thread.id) continue;
    link::ThreadStack stack{.thread = thread.id, .state = state_of(thread)};
    for (const recording::Frame& frame : thread.frames) {
      if (frame.label) break;
      if (frame.native && !query.native) continue;
      stack.frames.push_back({.function = frame.name,
                              .path = frame.path,
                              .line = frame.line,
                              .kind = kind_of(frame),
                              .library = frame.library,
                              .address = static_cast<std::int64_t>(frame.address)});
    }
    stacks.items.push_back(std::move(stack));
  }
  return stacks;
}

link::Reply RecordedProcess::reply(const Thread& thread, const link::ScopesQuery& query) {
  link::ListOf<link::Scope> scopes;
  if (const recording::Frame* frame = frame_at(thread, query.depth)) {
    for (const recording::Scope* each : scopes_of(*frame, thread)) {
      scopes.items.push_back({each->name, issue(Value::group(each->variables, each->truncated))});
    }
    if (frame->scopes.empty() && !frame->native && !frame->label)
      scopes.items.push_back({"Locals", issue(Value::group({}, /*truncated=*/true))});
  }
  if (!thread.pipeline.empty()) {
    const bool has_locals = !scopes.items.empty() && scopes.items.front().name == "Locals";
    scopes.items.insert(scopes.items.begin() + (has_locals ? 1 : 0),
                        {"Pipeline", issue(Value::group(thread.pipeline))});
  }
  return scopes;
}

link::Reply RecordedProcess::reply(const Thread&, const link::VariablesQuery& query) {
  const Value parent = value_with(query.handle);
  std::vector<Value> named;
  if (query.kind != "indexed") {
    named = parent.members(recording_);
    if (parent.truncated && parent.row_count() == 0) {
      named.push_back(
          {.name = "…",
           .text = parent.children.empty() ? "not recorded" : "the rest is not recorded"});
    }
  }
  const std::int64_t rows = query.kind == "named" ? 0 : parent.row_count();
  const std::int64_t end =
      std::min(std::ssize(named) + rows,
               query.start + (query.count > 0 ? query.count : std::ssize(named) + kMostRows));
  link::ListOf<link::Variable> variables;
  for (std::int64_t place = query.start; place < end; ++place) {
    const std::int64_t row = place - std::ssize(named);
    variables.items.push_back(describe(row < 0 ? std::move(named[place]) : parent.row(row)));
  }
  return variables;
}

link::Reply RecordedProcess::reply(const Thread& thread, const link::EvaluateQuery& query) {
  Value value = Lookup(recording_, thread, frame_at(thread, query.depth)).find(query.source);
  const bool wants_all = query.context == "repl" || query.context == "clipboard";
  if (wants_all && value.row_count() > 0) {
    const std::string elements = value.tensor->printout();
    if (!value.text.ends_with(elements)) value.text += "\n" + elements;
  }
  return describe(std::move(value));
}

link::Reply RecordedProcess::reply(const Thread& thread,
                                   const link::EvaluateHereQuery& query) const {
  link::Evaluation evaluation{.name = thread.name + suffix_};
  try {
    const Lookup lookup(recording_, thread, users_frame(thread));
    evaluation.digest = evaluation.value = lookup.find(query.expression).text;
  } catch (const recording::Error& error) {
    evaluation.error = error.what();
  }
  return evaluation;
}

link::Reply RecordedProcess::reply(const Thread& thread,
                                   const link::CompletionsQuery& query) const {
  const Lookup lookup(recording_, thread, frame_at(thread, query.depth));
  return link::ListOf<link::Completion>{lookup.complete(query.text)};
}

link::Reply RecordedProcess::reply(const Thread& thread, const link::ExceptionQuery&) const {
  const recording::Cause& cause = recording_.cause;
  if (&thread != part_.failed_thread() || cause.kind == recording::kind::kSnapshot) {
    throw recording::Error("this thread is not stopped for an exception");
  }
  if (cause.exception) return details_of(*cause.exception);
  const std::string& name = cause.signal.empty() ? cause.kind : cause.signal;
  return link::ExceptionDetails{name, name, cause.summary};
}

link::Reply RecordedProcess::reply(const Thread&, const link::SourceQuery& query) const {
  return link::Text{query.path == kReportSource ? report(part_) : sources_.text(query.path)};
}

link::Reply RecordedProcess::reply(const Thread&, const link::ModulesQuery&) const {
  link::ListOf<link::Module> modules;
  for (const recording::Source& source : recording_.sources) {
    modules.items.push_back({.name = source.path, .path = source.path, .user_code = true});
  }
  for (const auto& [name, version] : recording_.versions) {
    modules.items.push_back({.name = name, .version = version});
  }
  return modules;
}

link::Reply RecordedProcess::reply(const Thread& thread, const link::ExtensionQuery& query) const {
  if (query.name != "image") throw recording::Error(why_not(query));
  recording::Json arguments = recording::parse_json(query.arguments, "the request");
  const recording::Json expression = arguments["expression"];
  const recording::Json layout = arguments["layout"];
  const recording::Json first = arguments.value("first", recording::Json(0U));
  if (query.handle == 0 && !expression.is_string()) {
    throw recording::Error("give `variablesReference` or `expression`");
  }
  if (!first.is_number_unsigned()) {
    throw recording::Error("`first` must be the number of a tile, not " + first.dump());
  }
  const Value value = query.handle != 0 ? value_with(query.handle)
                                        : Lookup(recording_, thread, frame_at(thread, query.depth))
                                              .find(expression.get<std::string>());
  try {
    if (!value.tensor) {
      throw recording::Error(value.shape.empty()
                                 ? "the recording has no array data for this " + value.type
                                 : "the recording has its summary, but not its data");
    }
    const auto tile = std::min<std::uint64_t>(first.get<std::uint64_t>(), INT32_MAX);
    return link::Text{image_of(*value.tensor, layout.is_string() ? layout.get<std::string>() : "",
                               static_cast<std::int64_t>(tile))};
  } catch (const recording::Error& error) {
    throw recording::Error(std::string("cannot show this as an image: ") + error.what());
  }
}

}  // namespace dapdbg::postmortem
