#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// The program's objects, as far as they can be told from their bytes. No code of theirs runs and
/// no read can fault, so a damaged object does no harm.
namespace dapdbg::cpython::crash {

struct Member {
  std::string name;
  std::string suffix;  ///< What reaches it from its parent, such as `.x` or `[0]`, if anything.
  const void* object = nullptr;
};

struct Value {
  std::string text;
  std::string type;
  std::string shape;
  bool has_members = false;
};

Value describe_value(const void* object);

/// The first items of a list, tuple or dict, or an instance's attributes.
std::vector<Member> members_of(const void* object);

/// Any item of a list or tuple, counted from the end if `index` is negative. Null if there is none.
const void* item_of(const void* sequence, std::int64_t index);

std::vector<Member> locals_of(const void* frame);
std::vector<Member> globals_of(const void* frame);

}  // namespace dapdbg::cpython::crash
