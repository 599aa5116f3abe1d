#include "runtime/engine/breakpoint_table.hpp"

#include <algorithm>

namespace dapdbg::engine {

BreakpointTable::BreakpointTable(std::shared_ptr<const link::Config> config,
                                 os::PathResolver& paths)
    : config_(std::move(config)) {
  for (const link::Breakpoint& breakpoint : config_->breakpoints) {
    auto& group =
        breakpoint.function.empty() ? by_file_[paths.resolve(breakpoint.path)] : on_functions_;
    group.push_back(&breakpoint);
  }
}

BreakpointTable::Breakpoints BreakpointTable::in_file(const std::string& real_path) const {
  const auto found = by_file_.find(real_path);
  return found == by_file_.end() ? Breakpoints{} : found->second;
}

std::vector<std::string> BreakpointTable::namesakes_of(const std::string& real_path) const {
  std::vector<std::string> found;
  if (!real_path.starts_with('/')) return found;
  const std::string_view name = std::string_view(real_path).substr(real_path.rfind('/'));
  for (const auto& [path, breakpoints] : by_file_) {
    if (path.ends_with(name) && path != real_path) found.push_back(path);
  }
  return found;
}

const link::ExceptionFilter* BreakpointTable::filter(std::string_view name) const {
  const auto found = std::ranges::find(config_->filters, name, &link::ExceptionFilter::name);
  return found == config_->filters.end() ? nullptr : &*found;
}

bool names_function(std::string_view wanted, std::string_view qualified_name,
                    std::string_view path) {
  if (!wanted.ends_with(qualified_name.substr(qualified_name.rfind('.') + 1))) return false;
  for (const std::string_view suffix : {".py", "/__init__"}) {
    if (path.ends_with(suffix)) path.remove_suffix(suffix.size());
  }
  std::string full_name = "." + std::string(path) + "." + std::string(qualified_name);
  std::ranges::replace(full_name, '/', '.');
  return full_name.ends_with("." + std::string(wanted));
}

}  // namespace dapdbg::engine
