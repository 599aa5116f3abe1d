#pragma once

#include <csignal>
#include <optional>

#include "protocol/link/messages.hpp"
#include "runtime/cpython/crash/values.hpp"
#include "runtime/cpython/sampler/mixed_stack.hpp"

namespace dapdbg::cpython::crash {

inline constexpr const char* kNoPython = "the process has crashed, so no Python code can run";

/// What a crashed thread has to show, and its answers about that.
class Scene {
 public:
  /// `pipeline` has the rows of the Pipeline scope.
  Scene(const siginfo_t& signal, const mixed_stack::Frames& frames,
        std::vector<link::Variable> pipeline);

  /// Such as "SIGSEGV: segmentation fault at address 0x0 in decode (libcodec.so)".
  [[nodiscard]] std::string summary() const;
  link::Reply answer(const link::Query& query);

 private:
  /// What a handle stands for.
  struct Parent {
    std::string expression;
    std::vector<Member> members;
  };

  [[nodiscard]] std::string message() const;
  [[nodiscard]] const void* python_frame(std::int32_t depth) const;
  link::Handle remember(Parent parent);
  link::Variable row_for(const Member& member, const std::string& parent);

  link::Reply reply_to(const link::StackQuery& query);
  link::Reply reply_to(const link::ScopesQuery& query);
  link::Reply reply_to(const link::VariablesQuery& query);
  link::Reply reply_to(const link::EvaluateQuery& query);
  link::Reply reply_to(const link::ExceptionQuery& query);
  link::Reply reply_to(const auto& /*query*/) { return link::Failure{kNoPython}; }

  siginfo_t signal_;
  std::vector<link::Frame> frames_;
  std::vector<const void*> structures_;  ///< Of each frame, or null for a native one.
  std::vector<link::Variable> pipeline_;
  std::vector<Parent> parents_;
};

}  // namespace dapdbg::cpython::crash
