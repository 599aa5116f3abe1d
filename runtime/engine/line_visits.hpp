#pragma once

#include <unordered_map>
#include <vector>

namespace dapdbg::engine {

/// A stretch of bytecode that belongs to one line, in byte offsets.
struct Run {
  int begin = 0;
  int end = 0;
  /// It starts the statement anew, as the copies of a `while` test or a `finally` body do.
  bool restarts = false;
  /// It ends by returning or jumping, so the next event on its line belongs to another pass.
  bool finishes = false;
};

/// Tells a line that starts from a line that is only come back to. CPython reports a line again
/// when it leaves a `with` block or finishes a call that spans lines, and those are not new hits.
class LineVisits {
 public:
  explicit LineVisits(std::vector<Run> runs) : runs_(std::move(runs)) {}

  /// Records a line event in `frame` at `offset`, and says whether it starts the line anew.
  bool arrive(const void* frame, int offset);

 private:
  std::vector<Run> runs_;
  std::unordered_map<const void*, int> last_offsets_;
};

}  // namespace dapdbg::engine
