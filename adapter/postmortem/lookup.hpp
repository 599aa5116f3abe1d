#pragma once

#include "adapter/postmortem/value.hpp"
#include "protocol/link/replies.hpp"

namespace dapdbg::postmortem {

/// Stands in for evaluation in one recorded frame. It follows names, attributes and subscripts
/// through what was recorded, as in `batch["x"][0].shape`, and runs nothing.
class Lookup {
 public:
  /// `frame` is null for a thread with no stack. All three must outlive this.
  Lookup(const recording::Recording& recording, const recording::Thread& thread,
         const recording::Frame* frame)
      : recording_(recording), thread_(thread), frame_(frame) {}

  /// Throws `recording::Error`.
  [[nodiscard]] Value find(std::string_view expression) const;
  /// The names or attributes that may follow `text`.
  [[nodiscard]] std::vector<link::Completion> complete(std::string_view text) const;

 private:
  [[nodiscard]] std::vector<Value> scopes() const;
  [[nodiscard]] Value follow(std::string_view path) const;
  [[nodiscard]] Value variable(std::string_view name) const;
  [[nodiscard]] Value attribute(const Value& owner, std::string_view name) const;
  [[nodiscard]] Value item(const Value& owner, std::string_view subscript) const;
  [[nodiscard]] std::string key_for(std::string_view subscript) const;

  const recording::Recording& recording_;
  const recording::Thread& thread_;
  const recording::Frame* frame_;
};

}  // namespace dapdbg::postmortem
