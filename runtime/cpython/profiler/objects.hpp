#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/cpython/sampler/peek.h"

/// The program's objects, as seen with no GIL. Any address is safe, and gives nothing if it is
/// stale.
namespace dapdbg::cpython::objects {

using Address = const void*;

Address type_of(Address object);
/// Without its module.
std::string name_of_type(Address type);
bool is_callable(Address object);

/// What a cell holds. Any other object is itself.
Address contents_of(Address object);
/// The first items of a list or a tuple, or values of a dict.
std::vector<Address> items_of(Address object, std::size_t most);
/// A frame's first variables, in the order of their names.
std::vector<Address> variables_of(const PeekedFrame& frame);

/// What the frame looks like that a call of some object begins with.
struct Callee {
  Address self = nullptr;  ///< Null for a plain function.
  Address code = nullptr;  ///< Null for a callable object.
  std::string name;
};
Callee callee_for(Address callable);

}  // namespace dapdbg::cpython::objects
