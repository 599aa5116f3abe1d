#include "runtime/cpython/state/plan.hpp"

#include "runtime/cpython/capi/bytecode.hpp"
#include "runtime/cpython/capi/signals.hpp"
#include "runtime/cpython/state/session.hpp"

namespace dapdbg::cpython {
namespace {

using Placement = std::pair<int, const link::Breakpoint*>;

std::vector<const link::Breakpoint*> breakpoints_in(const engine::SourceFile& file,
                                                    const engine::BreakpointTable& table) {
  std::vector<const link::Breakpoint*> found;
  std::ranges::copy(table.in_file(file.real_path), std::back_inserter(found));
  if (!file.original.empty())
    std::ranges::copy(table.in_file(file.original), std::back_inserter(found));
  return found;
}

/// The breakpoints that may be in a file's code, each with its line in that file.
std::vector<Placement> place_in(const engine::SourceFile& file, const LineMoves* moves,
                                const engine::BreakpointTable& table) {
  std::vector<Placement> placements;
  for (const link::Breakpoint* breakpoint : breakpoints_in(file, table)) {
    if (moves == nullptr) {
      placements.emplace_back(breakpoint->line, breakpoint);
    } else if (const auto moved = moves->find(breakpoint->line); moved != moves->end()) {
      placements.emplace_back(moved->second, breakpoint);
    }
  }
  for (const auto& [line, origin] : file.origins) {
    for (const link::Breakpoint* breakpoint : breakpoints_in(*origin.file, table)) {
      if (origin.stops && breakpoint->line == origin.line)
        placements.emplace_back(line, breakpoint);
    }
  }
  return placements;
}

bool names_code(std::string_view wanted, PyCodeObject* code, const engine::SourceFile& file) {
  if ((code->co_flags & CO_OPTIMIZED) == 0) return false;  // A class body has its class's name.
  const std::string name = qualified_name_of(code);
  if (engine::names_function(wanted, name, file.real_path)) return true;
#if PY_VERSION_HEX < 0x030B0000
  // Code does not know its class before 3.11, so any method of that name will do.
  const bool is_method = code->co_argcount > 0 && [&] {
    const std::string first = to_text(PyTuple_GET_ITEM(code->co_varnames, 0));
    return first == "self" || first == "cls";
  }();
  return is_method && wanted.ends_with("." + name);
#else
  return false;
#endif
}

}  // namespace

std::shared_ptr<Plan> Plan::make(PyCodeObject* code, const engine::SourceFile& file,
                                 const LineMoves* moves,
                                 std::shared_ptr<const engine::BreakpointTable> table,
                                 const std::shared_ptr<Plan>& previous) {
  constexpr int kEntry = 0;
  std::vector<Placement> placements = place_in(file, moves, *table);
  for (const link::Breakpoint* breakpoint : table->on_functions()) {
    if (names_code(breakpoint->function, code, file)) placements.emplace_back(kEntry, breakpoint);
  }
  if (placements.empty()) return nullptr;

  const LineTable lines = read_line_table(code);
  auto plan = std::make_shared<Plan>();
  plan->table_ = std::move(table);
  for (const auto& [place, breakpoint] : placements) {
    const int line = place == kEntry ? lines.first_line : place;
    const auto runs = lines.runs.find(line);
    if (runs == lines.runs.end()) continue;
    Site* site = plan->at(line);
    if (site == nullptr) {
      site = &plan->sites_.emplace_back();
      site->line = line;
      if (const Site* earlier = previous ? previous->at(line) : nullptr) {
        site->visits = earlier->visits;
      } else if (runs->second.size() > 1) {
        site->visits = std::make_shared<engine::LineVisits>(runs->second);
      }
    }
    site->triggers.emplace_back(*breakpoint);
    plan->watches_entry_ = plan->watches_entry_ || place == kEntry;
  }
  return plan->sites_.empty() ? nullptr : plan;
}

bool Trigger::fire() {
  if (is_malformed_ || is_plainly_false()) return false;
  if (const std::string& condition = breakpoint_->condition; !condition.empty()) {
    const SuppressTracing untraced;
    const Ref value = evaluate(condition_, "condition", condition);
    const int holds = value ? PyObject_IsTrue(value.get()) : -1;
    if (holds < 0) complain("condition", condition);
    if (holds <= 0) return false;
  }
  if (breakpoint_->log_message.empty()) return true;

  const SuppressTracing untraced;
  if (const Ref text = evaluate(message_, "log_message", breakpoint_->log_message)) {
    session::send(link::Output{"console", to_text(text.get()) + "\n", breakpoint_->id, {}});
  } else {
    complain("log message", breakpoint_->log_message);
  }
  return false;
}

Ref Trigger::evaluate(std::optional<Expression>& expression, const char* compiler,
                      const std::string& source) {
  if (!expression) {
    // Another thread may compile it meanwhile, and be evaluating its result by the time we are
    // done.
    std::optional<Expression> compiled = Expression::compile(compiler, source);
    if (!compiled) {
      is_malformed_ = PyErr_ExceptionMatches(PyExc_SyntaxError) != 0;
      return {};
    }
    if (!expression) expression = std::move(compiled);
  }
  return expression->evaluate();
}

void Trigger::complain(const char* part, const std::string& source) {
  if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0 || is_from_signal_handler()) return;
  const Ref error = take_error();
  if (std::exchange(has_complained_, true)) return;
  const std::string place = breakpoint_->function.empty()
                                ? breakpoint_->path + ":" + std::to_string(breakpoint_->line)
                                : breakpoint_->function;
  session::send(link::Output{.category = "important",
                             .text = "The " + std::string(part) + " `" + source + "` at " + place +
                                     " failed: " + describe_error(error) +
                                     ". Hits where it fails are skipped without further notice.\n",
                             .once = std::to_string(breakpoint_->id) + part});
}

}  // namespace dapdbg::cpython
