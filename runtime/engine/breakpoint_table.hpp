#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "protocol/link/config.hpp"
#include "runtime/os/paths.hpp"

namespace dapdbg::engine {

/// A `Config`, indexed for the hooks. It never changes, so a forked child can keep its parent's.
class BreakpointTable {
 public:
  using Breakpoints = std::span<const link::Breakpoint* const>;

  BreakpointTable(std::shared_ptr<const link::Config> config, os::PathResolver& paths);

  [[nodiscard]] const link::Config& config() const { return *config_; }
  [[nodiscard]] const std::shared_ptr<const link::Config>& shared_config() const { return config_; }

  /// No other table of this process has the same.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  [[nodiscard]] Breakpoints in_file(const std::string& real_path) const;
  /// The files that have breakpoints, and the same name as this one in another folder.
  [[nodiscard]] std::vector<std::string> namesakes_of(const std::string& real_path) const;
  [[nodiscard]] Breakpoints on_functions() const { return on_functions_; }
  [[nodiscard]] const link::ExceptionFilter* filter(std::string_view name) const;

 private:
  static inline std::atomic<std::uint64_t> last_serial{0};

  std::uint64_t serial_ = ++last_serial;
  std::shared_ptr<const link::Config> config_;
  std::unordered_map<std::string, std::vector<const link::Breakpoint*>> by_file_;
  std::vector<const link::Breakpoint*> on_functions_;
};

/// Whether `wanted`, such as `load`, `Images.load` or `data.images.Images.load`, names the function
/// with this qualified name in this file.
bool names_function(std::string_view wanted, std::string_view qualified_name,
                    std::string_view path);

}  // namespace dapdbg::engine
