#pragma once

#include "adapter/postmortem/recorded_job.hpp"
#include "adapter/postmortem/sources.hpp"
#include "adapter/postmortem/value.hpp"
#include "protocol/link/messages.hpp"

namespace dapdbg::postmortem {

/// Answers the link's queries as a process would have, from what was recorded of it.
class RecordedProcess {
 public:
  /// `suffix` follows each thread's name. The rest must outlive this.
  RecordedProcess(const Part& part, const recording::Process& process, Sources& sources,
                  std::string suffix);

  link::Reply answer(link::NativeThread thread, const link::Query& query);

 private:
  using Thread = recording::Thread;

  // Each throws `recording::Error` if it has no answer.
  link::Reply reply(const Thread& thread, const link::ThreadsQuery& query) const;
  link::Reply reply(const Thread& thread, const link::ActivityQuery& query) const;
  link::Reply reply(const Thread& thread, const link::StackQuery& query);
  link::Reply reply(const Thread& thread, const link::StackDumpQuery& query) const;
  link::Reply reply(const Thread& thread, const link::ScopesQuery& query);
  link::Reply reply(const Thread& thread, const link::VariablesQuery& query);
  link::Reply reply(const Thread& thread, const link::EvaluateQuery& query);
  link::Reply reply(const Thread& thread, const link::EvaluateHereQuery& query) const;
  link::Reply reply(const Thread& thread, const link::CompletionsQuery& query) const;
  link::Reply reply(const Thread& thread, const link::ExceptionQuery& query) const;
  link::Reply reply(const Thread& thread, const link::SourceQuery& query) const;
  link::Reply reply(const Thread& thread, const link::ModulesQuery& query) const;
  link::Reply reply(const Thread& thread, const link::ExtensionQuery& query) const;

  [[nodiscard]] const Thread& thread_with(link::NativeThread id) const;
  [[nodiscard]] const Value& value_with(link::Handle handle) const;
  link::Handle issue(Value value);
  link::Variable describe(Value value);

  const Part& part_;
  const recording::Recording& recording_;
  const recording::Process& process_;
  Sources& sources_;
  std::string suffix_;
  std::vector<Value> values_;  ///< By handle, less one.
};

}  // namespace dapdbg::postmortem
