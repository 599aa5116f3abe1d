#include "adapter/postmortem/value.hpp"

#include "protocol/framing/text.hpp"

namespace dapdbg::postmortem {

Value Value::of(const recording::Variable& variable, const recording::Recording& in) {
  return {.name = variable.name,
          .text = variable.value,
          .type = variable.type,
          .shape = variable.shape,
          .expression = variable.expression,
          .children = variable.children,
          .length = variable.length,
          .truncated = variable.truncated,
          .masked = variable.masked,
          .tensor = variable.array ? Tensor::of(*variable.array, in) : std::nullopt};
}

Value Value::group(std::span<const recording::Variable> members, bool truncated) {
  return {.children = members, .truncated = truncated};
}

std::int64_t Value::row_count() const {
  return tensor && tensor->size() > 0 && !tensor->shape().empty() ? tensor->shape().front() : 0;
}

Value Value::row(std::int64_t index) const {
  const Tensor part = tensor->row(index);
  const std::vector<std::int64_t>& axes = part.shape();
  const std::string number = std::to_string(index);
  return {.name = number,
          .text = part.summary(),
          .type = axes.empty() ? part.whole().dtype : type,
          .shape = "(" + axes_text(axes) + (axes.size() == 1 ? ",)" : ")"),
          .expression = expression.empty() ? "" : expression + "[" + number + "]",
          .tensor = part};
}

std::vector<Value> Value::members(const recording::Recording& in) const {
  std::vector<Value> values;
  for (const recording::Variable& child : children) {
    if (tensor && framing::parse_number<std::int64_t>(child.name)) continue;
    values.push_back(of(child, in));
  }
  return values;
}

}  // namespace dapdbg::postmortem
