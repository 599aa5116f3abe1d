#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/native/libraries.hpp"

namespace dapdbg::native {

struct Symbol {
  std::string function;  ///< Demangled.
  std::string path;
  int line = 0;
};

/// Reads symbol tables and DWARF, with libbacktrace. That never frees what it has read, so this is
/// for a `ProcessCopy`.
class Symbols {
 public:
  /// No other library's file is read.
  explicit Symbols(const std::set<const Library*>& wanted);

  /// At least one. There are more where calls were inlined, innermost first.
  const std::vector<Symbol>& at(Address address, const Library& library);

 private:
  void* state_ = nullptr;
  std::map<Address, std::vector<Symbol>> found_;
};

}  // namespace dapdbg::native
