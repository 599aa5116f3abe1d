#pragma once

#include <span>
#include <string_view>

/// The catalogue of exception filters. A process knows each by its name alone.
namespace dapdbg::core {

struct Filter {
  std::string_view name;
  std::string_view label;
  std::string_view description;
  /// What its stop is called, where there is room for a word or two. A failure needs none.
  std::string_view stop_label;
  /// How to write its condition. Empty if it takes none.
  std::string_view condition_help;
  bool is_default = false;
  /// Its exception has ended a thread, a worker or a task.
  bool is_failure = false;
};

/// Its stops are only offers, of which `Repeats` picks those to show.
inline constexpr std::string_view kDuplicateData = "duplicateData";

std::span<const Filter> all_filters();

/// Null if there is none.
const Filter* find_filter(std::string_view name);

}  // namespace dapdbg::core
