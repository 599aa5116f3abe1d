#pragma once

#include <span>

#include "adapter/postmortem/tensor.hpp"

namespace dapdbg::postmortem {

/// Something to show or expand: a recorded variable, a scope, or a part of a recorded array.
/// The recording must outlive it.
struct Value {
  static Value of(const recording::Variable& variable, const recording::Recording& in);
  static Value group(std::span<const recording::Variable> members, bool truncated = false);

  /// How many rows its array has. These are worked out from the data, and can be paged.
  [[nodiscard]] std::int64_t row_count() const;
  [[nodiscard]] Value row(std::int64_t index) const;
  /// Its recorded children, but for those that `row` gives.
  [[nodiscard]] std::vector<Value> members(const recording::Recording& in) const;

  std::string name;
  std::string text;
  std::string type;
  std::string shape;
  std::string expression;
  std::span<const recording::Variable> children;
  std::int64_t length = 0;
  bool truncated = false;
  bool masked = false;
  std::optional<Tensor> tensor;
};

}  // namespace dapdbg::postmortem
