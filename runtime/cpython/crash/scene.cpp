#include "runtime/cpython/crash/scene.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "protocol/framing/text.hpp"
#include "protocol/link/native_frames.hpp"
#include "runtime/cpython/sampler/frame_filter.hpp"

namespace dapdbg::cpython::crash {
namespace {

constexpr link::Handle kPipelineHandle = 1;
constexpr link::Handle kFirstParentHandle = 2;

struct SignalWords {
  const char* name;
  const char* meaning;
};

SignalWords words_for(int signal) {
  switch (signal) {
    case SIGSEGV:
      return {"SIGSEGV", "segmentation fault"};
    case SIGBUS:
      return {"SIGBUS", "bus error"};
    case SIGFPE:
      return {"SIGFPE", "arithmetic fault"};
    case SIGILL:
      return {"SIGILL", "illegal instruction"};
    default:
      return {"SIGABRT", "aborted"};
  }
}

/// The innermost function that is not the C library's, which `abort` and `memcpy` are.
const link::Frame* culprit_in(const std::vector<link::Frame>& frames) {
  const link::Frame* culprit = nullptr;
  for (const link::Frame& frame : frames) {
    if (frame.kind != link::FrameKind::kNative) break;
    if (frame.label) continue;
    const std::string_view file = link::file_name(frame.library);
    if (!file.starts_with("libc.") && !file.starts_with("libc-")) return &frame;
    culprit = &frame;
  }
  return culprit;
}

/// The member that `rest` begins with, as a whole name.
const Member* first_step(const std::vector<Member>& members, std::string_view rest) {
  const auto found = std::ranges::find_if(members, [&](const Member& member) {
    const std::size_t size = member.suffix.size();
    return size > 0 && rest.starts_with(member.suffix) &&
           (rest.size() == size || rest[size] == '.' || rest[size] == '[');
  });
  return found != members.end() ? &*found : nullptr;
}

const void* look_up(std::string_view path, const std::vector<Member>& variables);

/// `index` is a number, or what leads to one.
const void* subscript(const void* sequence, std::string_view index,
                      const std::vector<Member>& variables) {
  const void* variable = look_up(index, variables);
  const std::string text = variable != nullptr ? describe_value(variable).text : std::string(index);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && *end == '\0' ? item_of(sequence, number) : nullptr;
}

/// Follows a path such as `self.paths[index]`. Null if it leads nowhere.
const void* look_up(std::string_view path, const std::vector<Member>& variables) {
  const void* object = nullptr;
  while (!path.empty()) {
    const std::vector<Member> members = object != nullptr ? members_of(object) : variables;
    if (const Member* member = first_step(members, path)) {
      object = member->object;
      path.remove_prefix(member->suffix.size());
    } else if (const std::size_t end = path.find(']'); path[0] == '[' && end != path.npos) {
      object = subscript(object, path.substr(1, end - 1), variables);
      path.remove_prefix(end + 1);
    } else {
      return nullptr;
    }
    if (object == nullptr) break;
  }
  return object;
}

}  // namespace

Scene::Scene(const siginfo_t& signal, const mixed_stack::Frames& frames,
             std::vector<link::Variable> pipeline)
    : signal_(signal), pipeline_(std::move(pipeline)) {
  FrameFilter filter;
  for (const link::SampledFrame& frame : frames) {
    std::optional<link::Frame> described = filter.describe(frame);
    if (!described) continue;
    frames_.push_back(std::move(*described));
    const bool is_python = frame.kind == link::FrameKind::kPython;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    structures_.push_back(is_python ? reinterpret_cast<const void*>(frame.address) : nullptr);
  }
}

std::string Scene::message() const {
  std::string text = words_for(signal_.si_signo).meaning;
  const bool is_fault = signal_.si_code > 0 && signal_.si_code != SI_KERNEL;
  if (is_fault && (signal_.si_signo == SIGSEGV || signal_.si_signo == SIGBUS)) {
    text += " at address " + link::address_text(reinterpret_cast<std::int64_t>(signal_.si_addr));
  }
  if (signal_.si_code <= 0 && signal_.si_pid != getpid()) {
    text += ", sent by pid " + std::to_string(signal_.si_pid) + ",";
  }
  if (const link::Frame* culprit = culprit_in(frames_)) text += " in " + link::title_of(*culprit);
  return text;
}

std::string Scene::summary() const { return words_for(signal_.si_signo).name + (": " + message()); }

link::Reply Scene::answer(const link::Query& query) {
  return std::visit([this](const auto& each) { return reply_to(each); }, query);
}

const void* Scene::python_frame(std::int32_t depth) const {
  return depth >= 0 && depth < std::ssize(structures_) ? structures_[depth] : nullptr;
}

link::Handle Scene::remember(Parent parent) {
  parents_.push_back(std::move(parent));
  return kFirstParentHandle + static_cast<link::Handle>(parents_.size() - 1);
}

link::Variable Scene::row_for(const Member& member, const std::string& parent) {
  Value value = describe_value(member.object);
  const std::string expression = member.suffix.empty() ? "" : parent + member.suffix;
  return {.name = member.name,
          .value = std::move(value.text),
          .type = std::move(value.type),
          .shape = std::move(value.shape),
          .evaluate_name = expression,
          .handle = value.has_members ? remember({expression, members_of(member.object)}) : 0,
          .read_only = true};
}

link::Reply Scene::reply_to(const link::StackQuery& /*query*/) {
  return link::ListOf<link::Frame>{frames_};
}

link::Reply Scene::reply_to(const link::ScopesQuery& query) {
  link::ListOf<link::Scope> scopes;
  const void* frame = python_frame(query.depth);
  if (frame != nullptr) scopes.items.push_back({"Locals", remember({"", locals_of(frame)})});
  if (!pipeline_.empty()) scopes.items.push_back({"Pipeline", kPipelineHandle});
  if (frame != nullptr) scopes.items.push_back({"Globals", remember({"", globals_of(frame)})});
  return scopes;
}

link::Reply Scene::reply_to(const link::VariablesQuery& query) {
  if (query.handle == kPipelineHandle) return link::ListOf<link::Variable>{pipeline_};
  const auto index = static_cast<std::size_t>(query.handle - kFirstParentHandle);
  if (index >= parents_.size()) return link::Failure{kNoPython};
  const Parent parent = parents_[index];  // The list grows below.
  link::ListOf<link::Variable> rows;
  if (query.kind == "indexed") return rows;
  for (const Member& member : parent.members) {
    rows.items.push_back(row_for(member, parent.expression));
  }
  return rows;
}

link::Reply Scene::reply_to(const link::EvaluateQuery& query) {
  std::int32_t depth = std::max(query.depth, 0);
  while (depth < std::ssize(frames_) && python_frame(depth) == nullptr) ++depth;
  std::vector<Member> members = locals_of(python_frame(depth));
  std::ranges::move(globals_of(python_frame(depth)), std::back_inserter(members));

  std::string source(framing::trim(query.source));
  if (source.find('\'') == std::string::npos) std::ranges::replace(source, '"', '\'');
  if (const void* object = look_up(source, members)) return row_for({source, source, object}, "");
  for (const link::Variable& row : pipeline_) {
    if (source == "pipeline." + row.name || source == "__pipeline__." + row.name) return row;
  }
  return link::Failure{
      std::string(kNoPython) +
      ". Only variables, attributes and items can be read, as in `self.paths[index]`"};
}

link::Reply Scene::reply_to(const link::ExceptionQuery& /*query*/) {
  std::string traceback;
  for (const link::Frame& frame : frames_) {
    std::string line = "File \"" + frame.path + "\", line " + std::to_string(frame.line) + ", in ";
    if (frame.path.empty()) line.clear();
    traceback.insert(0, "  " + line + link::title_of(frame) + "\n");
  }
  const char* name = words_for(signal_.si_signo).name;
  return link::ExceptionDetails{name, name, message(), traceback, {}};
}

}  // namespace dapdbg::cpython::crash
