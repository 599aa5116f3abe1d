#include "adapter/core/filters.hpp"

#include <algorithm>
#include <array>

namespace dapdbg::core {
namespace {

constexpr std::string_view kTypes = "Types, such as: ValueError, OSError, !FileNotFoundError";

constexpr std::array kFilters{
    Filter{.name = "raised",
           .label = "Raised Exceptions",
           .description = "Stop where an exception first reaches your code.",
           .stop_label = "Exception",
           .condition_help = kTypes},
    Filter{.name = "uncaught",
           .label = "Uncaught Exceptions",
           .description = "Stop when an exception ends a thread or a process.",
           .condition_help = kTypes,
           .is_default = true,
           .is_failure = true},
    Filter{.name = "userUnhandled",
           .label = "User Uncaught Exceptions",
           .description = "Stop when an exception leaves your code for a library.",
           .stop_label = "Exception",
           .condition_help = kTypes},
    Filter{.name = "worker",
           .label = "Worker Failures",
           .description =
               "Stop when an exception leaves a worker or a task, before it is sent elsewhere.",
           .condition_help = kTypes,
           .is_default = true,
           .is_failure = true},
    Filter{.name = "nonFinite",
           .label = "NaN or Inf in Data",
           .description = "Stop when a pipeline stage returns NaN or inf.",
           .stop_label = "NaN or inf"},
    Filter{.name = "shapeChange",
           .label = "Shape or Dtype Changes",
           .description = "Stop when a sample's shape or dtype differs from those before it.",
           .stop_label = "Odd sample"},
    Filter{.name = "slowSample",
           .label = "Slow Samples",
           .description = "Stop in a sample that has run for too long.",
           .stop_label = "Slow sample",
           .condition_help = "Milliseconds; 1000 by default"},
    Filter{.name = kDuplicateData,
           .label = "Duplicate Data",
           .description = "Stop when workers, ranks or epochs draw the same random numbers, or "
                          "workers read the same stream.",
           .stop_label = "Duplicate data"},
};

}  // namespace

std::span<const Filter> all_filters() { return kFilters; }

const Filter* find_filter(std::string_view name) {
  const auto* found = std::ranges::find(kFilters, name, &Filter::name);
  return found == kFilters.end() ? nullptr : found;
}

}  // namespace dapdbg::core
