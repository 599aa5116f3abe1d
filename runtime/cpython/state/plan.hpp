#pragma once

#include "runtime/cpython/state/expression.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "runtime/engine/breakpoint_table.hpp"
#include "runtime/engine/line_visits.hpp"
#include "runtime/engine/source_files.hpp"

namespace dapdbg::cpython {

/// From a line of an edited file to the line that older code has for it.
using LineMoves = std::map<int, int>;

/// One breakpoint, in one code object.
class Trigger {
 public:
  explicit Trigger(const link::Breakpoint& breakpoint) : breakpoint_(&breakpoint) {}

  [[nodiscard]] const link::Breakpoint& breakpoint() const { return *breakpoint_; }
  [[nodiscard]] bool is_plainly_false() const {
    return condition_ && condition_->is_plainly_false();
  }
  /// Evaluates the condition in the running frame, and logs if this is a logpoint. Returns whether
  /// the thread should stop. An exception stays set only if it is the program's, such as Ctrl-C.
  bool fire();

 private:
  Ref evaluate(std::optional<Expression>& expression, const char* compiler,
               const std::string& source);
  void complain(const char* part, const std::string& source);

  const link::Breakpoint* breakpoint_;
  std::optional<Expression> condition_;
  std::optional<Expression> message_;
  bool is_malformed_ = false;
  bool has_complained_ = false;
};

/// A line with breakpoints.
struct Site {
  int line = 0;
  std::vector<Trigger> triggers;
  /// Only for a line whose code is in several pieces.
  std::shared_ptr<engine::LineVisits> visits;

  /// Whether the event can be dismissed with no frame object and no Python code.
  [[nodiscard]] bool is_plainly_idle() const {
    return !visits && std::ranges::all_of(
                          triggers, [](const Trigger& each) { return each.is_plainly_false(); });
  }
};

/// The breakpoints of one code object, under one table.
class Plan {
 public:
  /// Null if there are none. What `previous` knows of lines under way is carried over.
  static std::shared_ptr<Plan> make(PyCodeObject* code, const engine::SourceFile& file,
                                    const LineMoves* moves,
                                    std::shared_ptr<const engine::BreakpointTable> table,
                                    const std::shared_ptr<Plan>& previous);

  [[nodiscard]] bool follows(const engine::BreakpointTable& table) const {
    return table_.get() == &table;
  }
  /// Whether a function breakpoint needs to know when this code starts.
  [[nodiscard]] bool watches_entry() const { return watches_entry_; }

  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }
  Site* at(int line) {
    const auto found = std::ranges::find(sites_, line, &Site::line);
    return found == sites_.end() ? nullptr : &*found;
  }

  /// See probes.hpp.
  Ref probed;
  std::uint64_t traced_calls = 0;

 private:
  std::shared_ptr<const engine::BreakpointTable> table_;  ///< Owns what the triggers point to.
  std::vector<Site> sites_;
  bool watches_entry_ = false;
};

}  // namespace dapdbg::cpython
