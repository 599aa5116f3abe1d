#include "runtime/cpython/profiler/places.hpp"

#include <algorithm>

#include "runtime/cpython/sampler/snapshot.hpp"

namespace dapdbg::cpython {
namespace {

using objects::Address;

constexpr std::size_t kMostMembers = 256;
constexpr std::size_t kMostAttributes = 64;
constexpr std::size_t kMostGlobals = 256;
constexpr std::size_t kMostCalls = 16384;
/// A stack can be read while it changes, so one search that fails proves nothing.
constexpr int kFirstSearches = 3;
constexpr int kSearchesAfterSuccess = 64;

/// Its first few members stand for the rest, which may be a million indices.
bool holds_callables(Address object) {
  return std::ranges::any_of(objects::items_of(object, 2), objects::is_callable);
}

}  // namespace

Places::Members Places::find_members(const Caller& caller) {
  Members members;
  const auto add = [&](Address list, const auto& name_of_list) {
    if (!holds_callables(list)) return;
    const std::string name = name_of_list();
    int index = 0;
    for (const Address object : objects::items_of(list, kMostMembers)) {
      objects::Callee callee = objects::callee_for(object);
      std::string place = name + "[" + std::to_string(index++) + "] " + callee.name;
      members.push_back({object, std::move(callee), std::move(place)});
    }
  };

  std::vector<PeekedItem> items(kMostAttributes);
  items.resize(dapdbg_peek_attributes(caller.self, items.data(), items.size()));
  for (const PeekedItem& item : items) {
    add(item.value, [&] {
      // A dataset's `Images[2]` would read as its sample.
      const std::string owner = objects::name_of_type(objects::type_of(caller.self));
      return objects::is_callable(caller.self) ? owner
                                               : owner + "." + snapshot::read_string(item.key);
    });
  }
  const std::vector<Address> variables = objects::variables_of(caller.frame);
  const std::vector<Address> names =
      objects::items_of(caller.frame.variable_names, variables.size());
  for (std::size_t at = 0; at < names.size(); ++at) {
    add(objects::contents_of(variables[at]), [&] { return snapshot::read_string(names[at]); });
  }
  items.resize(caller.is_user_code ? kMostGlobals : 0);
  items.resize(dapdbg_peek_items(caller.frame.globals, items.data(), items.size()));
  for (const PeekedItem& item : items) {
    add(item.value, [&] { return snapshot::read_string(item.key); });
  }
  return members;
}

template <typename Pick>
std::string Places::search(const Caller& caller, Address callee, Pick pick) {
  if (searches_left_.size() > kMostCalls) searches_left_.clear();
  int& left = searches_left_.try_emplace({caller.frame.code, callee}, kFirstSearches).first->second;
  if (left == 0) return "";
  const auto [known, is_new] = members_.try_emplace({caller.frame.code, caller.self});
  const Member* found = is_new ? nullptr : pick(known->second);
  if (found == nullptr) found = pick(known->second = find_members(caller));
  left = found != nullptr ? kSearchesAfterSuccess : left - 1;
  return found != nullptr ? found->place : "";
}

std::string Places::of_frame(const Caller& caller, Address self, Address code) {
  const auto is_running = [&](const Member& member) {
    const objects::Callee& callee = member.callee;
    if (callee.code == nullptr) return self != nullptr && callee.self == self;
    return callee.code == code && (callee.self == nullptr || callee.self == self);
  };
  const auto pick = [&](const Members& members) -> const Member* {
    const auto first = std::ranges::find_if(members, is_running);
    if (first == members.end()) return nullptr;
    if (std::none_of(first + 1, members.end(), is_running)) return &*first;
    // Closures and partials of one function have frames alike. The loop's variable tells which.
    const std::vector<Address> variables = objects::variables_of(caller.frame);
    const auto held = std::ranges::find_if(members, [&](const Member& member) {
      return is_running(member) && std::ranges::count(variables, member.object) > 0;
    });
    return held != members.end() ? &*held : &*first;
  };
  return search(caller, self != nullptr ? objects::type_of(self) : code, pick);
}

std::string Places::of_variable(const Caller& caller, const std::string& name) {
  return search(caller, nullptr, [&](const Members& members) -> const Member* {
    const std::vector<Address> variables = objects::variables_of(caller.frame);
    const std::vector<Address> names =
        objects::items_of(caller.frame.variable_names, variables.size());
    for (std::size_t at = 0; at < names.size(); ++at) {
      const auto member = std::ranges::find(members, variables[at], &Member::object);
      if (member != members.end() && snapshot::read_string(names[at]) == name) return &*member;
    }
    return nullptr;
  });
}

}  // namespace dapdbg::cpython
