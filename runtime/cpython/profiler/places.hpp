#pragma once

#include <map>
#include <tuple>

#include "runtime/cpython/profiler/objects.hpp"

namespace dapdbg::cpython {

/// Finds a running callable in a list of its caller's, and names it as `Compose[2] Blur`. The list
/// may be an attribute of the caller's `self`, one of its variables, or a global of the user's.
class Places {
 public:
  struct Caller {
    const PeekedFrame& frame;
    objects::Address self = nullptr;
    bool is_user_code = false;
  };

  /// For the frame that `caller` has called. "" if it is in no list.
  std::string of_frame(const Caller& caller, objects::Address self, objects::Address code);
  /// For a callable with no frame, which `caller` has in the variable of that name.
  std::string of_variable(const Caller& caller, const std::string& name);
  /// Lists change, and objects are freed, so this is called now and then.
  void forget_lists() { members_.clear(); }

 private:
  struct Member {
    objects::Address object = nullptr;
    objects::Callee callee;
    std::string place;
  };
  using Members = std::vector<Member>;

  static Members find_members(const Caller& caller);
  /// `pick` gives one of the members, or null. `callee` tells this call from the caller's others.
  template <typename Pick>
  std::string search(const Caller& caller, objects::Address callee, Pick pick);

  /// By the caller's code and `self`.
  std::map<std::pair<objects::Address, objects::Address>, Members> members_;
  /// By the caller's code and the callee. Most calls are through no list, and are not searched for
  /// long.
  std::map<std::pair<objects::Address, objects::Address>, int> searches_left_;
};

}  // namespace dapdbg::cpython
