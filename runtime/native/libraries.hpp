#pragma once

#include <string>
#include <vector>

#include "runtime/native/registers.hpp"

namespace dapdbg::native {

struct Library {
  std::string path;
  Address bias = 0;  ///< What was added to the addresses in its file.
};

/// The machine code that the loader has mapped, the executable's included. Listing it takes a lock
/// that a fork may have left held for good, so this is for a `ProcessCopy`.
class Libraries {
 public:
  Libraries();
  /// Null if `address` is in nobody's code.
  [[nodiscard]] const Library* at(Address address) const;
  [[nodiscard]] const Library* executable() const { return &libraries_.front(); }

 private:
  struct Segment {
    Address begin = 0;
    Address end = 0;
    std::size_t library = 0;
  };
  std::vector<Library> libraries_;
  std::vector<Segment> segments_;  ///< Ascending.
};

/// The name, with no folder, of the file that is mapped at an address. It is slower, but takes no
/// lock.
std::string file_mapped_at(Address address);

}  // namespace dapdbg::native
