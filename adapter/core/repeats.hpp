#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "protocol/link/messages.hpp"

namespace dapdbg::core {

/// Finds data that two parts of a job have in common, which neither process can know alone.
///
/// Each process offers a stop whose `identity` is a digest of the data. The first line of its text
/// says what is wrong if the data is a repeat, and the rest says who has it.
class Repeats {
 public:
  /// Whether somebody else has offered the same data, and that finding is new. If so, the stop's
  /// text goes on to say who.
  bool admit(link::Stopped& offer);

 private:
  std::map<std::string, std::string> holders_;  ///< By digest, who offered it first.
  std::deque<std::string> digests_;             ///< The oldest first.
  std::set<std::string> findings_;
};

}  // namespace dapdbg::core
