#include "runtime/cpython/profiler/stack_reader.hpp"

#include "runtime/cpython/state/hook_state.hpp"

#include "runtime/cpython/sampler/snapshot.hpp"

namespace dapdbg::cpython {
namespace {

constexpr int kDeepestStack = 400;
constexpr std::size_t kMostSites = 8192;

/// What a callable object's first frame is called. The second is that of a PyTorch module.
bool is_call_of_object(const std::string& function) {
  return function == "__call__" || function == "_wrapped_call_impl" || function == "forward";
}

}  // namespace

StackReader::Stack StackReader::read(objects::Address innermost_frame) {
  Stack stack;
  std::vector<Call> calls;
  PeekedFrame frame{};
  objects::Address address = innermost_frame;
  for (int seen = 0; seen < kDeepestStack && dapdbg_peek_frame(address, &frame);
       ++seen, address = frame.caller) {
    if (!frame.is_python) continue;
    Site& site = site_of(frame);
    if (site.owner == engine::Owner::kDebugger || site.function.empty()) continue;
    objects::Address self = nullptr;
    if (site.receiver != Receiver::kNone) self = objects::contents_of(frame.first_variable);
    if (site.receiver == Receiver::kArguments) {
      const std::vector<objects::Address> arguments = objects::items_of(self, 1);
      self = arguments.empty() ? nullptr : arguments.front();
    }
    calls.push_back({frame, &site, self});
    if (site.function == "_bootstrap") {
      stack.starter = self;
      break;
    }
  }
  if (calls.empty()) return stack;
  stack.outermost_code = calls.back().frame.code;
  add_native_callee(calls.front(), stack);
  for (std::size_t depth = 0; depth < calls.size(); ++depth) {
    std::string place = depth + 1 < calls.size() ? place_of(calls[depth], calls[depth + 1]) : "";
    stack.frames.push_back(number_of(calls[depth], std::move(place), stack.frames.empty()));
  }
  return stack;
}

bool StackReader::tidy() {
  places_.forget_lists();
  if (sites_.size() < kMostSites && frames_.size() < kMostSites) return false;
  owners_.clear();
  sites_.clear();
  numbers_.clear();
  frames_.clear();
  return true;
}

StackReader::Site& StackReader::site_of(const PeekedFrame& frame) {
  const auto [entry, is_new] = sites_.try_emplace({frame.code, frame.name, frame.instruction});
  Site& site = entry->second;
  if (!is_new) return site;
  site.function = snapshot::read_string(frame.name);
  site.path = snapshot::read_string(frame.filename);
  site.span = snapshot::locate(frame);
  site.owner = owner_of(site.path);
  const std::vector<objects::Address> names = objects::items_of(frame.variable_names, 1);
  const std::string first = names.empty() ? "" : snapshot::read_string(names.front());
  if (first == "self") site.receiver = Receiver::kSelf;
  if (first == "args") site.receiver = Receiver::kArguments;  // A decorator's wrapper.
  return site;
}

engine::Owner StackReader::owner_of(const std::string& path) {
  const auto [entry, is_new] = owners_.try_emplace(path);
  if (is_new) {
    entry->second = hook_state().files.owner({path, paths_.resolve(path), {}}, link::Config{});
  }
  return entry->second;
}

/// A search takes many reads, so calls inside a library are left out unless an object is called.
std::string StackReader::place_of(const Call& callee, const Call& caller) {
  const std::string& function = callee.site->function;
  const bool is_on_same_object = callee.self != nullptr && callee.self == caller.self;
  const bool is_users = caller.site->owner == engine::Owner::kUser;
  if (is_on_same_object && (!is_users || is_call_of_object(function))) return "";
  const bool may_be_listed =
      is_call_of_object(function) ||
      (!function.starts_with("__") && (is_users || is_call_of_object(caller.site->function)));
  return may_be_listed ? places_.of_frame(caller.as_caller(), callee.self, callee.frame.code) : "";
}

/// A list may hold native functions too. Such a one is given a frame, with the line that calls it.
void StackReader::add_native_callee(const Call& innermost, Stack& stack) {
  Site& site = *innermost.site;
  if (!site.callee) site.callee = engine::callee_at(site.path, site.span);
  const bool may_be_variable = !site.callee->empty() && site.callee->find('.') == std::string::npos;
  if (!may_be_variable || (site.owner != engine::Owner::kUser && !is_call_of_object(site.function)))
    return;
  std::string place = places_.of_variable(innermost.as_caller(), *site.callee);
  if (!place.empty()) stack.frames.push_back(number_of(innermost, std::move(place), true));
}

std::int32_t StackReader::number_of(const Call& call, std::string place, bool is_innermost) {
  const Site& site = *call.site;
  const objects::Address type =
      site.receiver == Receiver::kSelf ? objects::type_of(call.self) : nullptr;
  const auto [entry, is_new] = numbers_.try_emplace({&site, type, place, is_innermost},
                                                    static_cast<std::int32_t>(frames_.size()));
  if (is_new) {
    frames_.push_back({.function = site.function,
                       .owner = objects::name_of_type(type),
                       .place = std::move(place),
                       .path = site.path,
                       .line = site.span.line,
                       .callee = is_innermost ? site.callee.value_or("") : "",
                       .user_code = site.owner == engine::Owner::kUser});
  }
  return entry->second;
}

}  // namespace dapdbg::cpython
