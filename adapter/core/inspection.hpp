#pragma once

#include <map>

#include "adapter/core/breakpoints.hpp"
#include "adapter/core/threads.hpp"

namespace dapdbg::core {

struct Frame {
  FrameId id{};
  link::Frame details;  ///< With `path` as the client knows it.
  SourceId source{};    ///< Set if the code has no file, so its text must be asked for.
};

/// Looks into threads. It gives frames and values ids that are unique in the job, and that die when
/// their thread goes on. In every reply, a `link::Handle` has been replaced by a `ValueId`.
/// Each function throws if an id is stale.
class Inspection {
 public:
  struct FramePlace {
    Place place;
    std::int32_t depth = link::kNoFrame;
    auto operator<=>(const FramePlace&) const = default;
  };
  struct SourcePlace {
    ProcessId process{};
    std::string name;
    auto operator<=>(const SourcePlace&) const = default;
  };

  Inspection(Processes& processes, const Threads& threads, const Breakpoints& breakpoints)
      : processes_(processes), threads_(threads), breakpoints_(breakpoints) {}

  /// Works on a running thread too, as a snapshot.
  QuestionId stack(ThreadId thread, Done<std::vector<Frame>> done);
  /// The same, under the native frames that the thread is in. Each stands for its Python caller.
  QuestionId stack_with_native_top(ThreadId thread, Done<std::vector<Frame>> done);

  template <typename Query>
  QuestionId ask(Place place, Query query, Done<typename Query::Reply> done) {
    return processes_.ask(place, std::move(query),
                          [this, place, done = std::move(done)](auto result) {
                            if (auto* reply = std::get_if<0>(&result)) adopt(place, *reply);
                            done(std::move(result));
                          });
  }

  /// With no frame, the query runs in the globals of the oldest process's `__main__`.
  template <typename Query>
  QuestionId ask_frame(std::optional<FrameId> frame, Query query,
                       Done<typename Query::Reply> done) {
    const FramePlace at = frame ? find(*frame) : FramePlace{{processes_.first().id}};
    if constexpr (requires { query.depth; }) query.depth = at.depth;
    return ask(at.place, std::move(query), std::move(done));
  }

  template <typename Query>
  QuestionId ask_value(ValueId value, Query query, Done<typename Query::Reply> done) {
    const ValuePlace at = find(value);
    if constexpr (requires { query.handle; }) query.handle = at.handle;
    return ask(at.place, std::move(query), std::move(done));
  }

  [[nodiscard]] const FramePlace& find(FrameId frame) const;
  [[nodiscard]] const SourcePlace& find(SourceId source) const;

  /// Ends the life of the ids that were given out for a thread, or for a process as a whole.
  void forget(Place place);
  void forget_process(ProcessId process);
  void forget_all();

 private:
  struct ValuePlace {
    Place place;
    link::Handle handle = 0;
  };
  struct Issued {
    std::vector<FrameId> frames;  ///< By depth.
    std::vector<FrameId> native_top;
    std::vector<ValueId> values;
  };

  [[nodiscard]] const ValuePlace& find(ValueId value) const;
  Frame adopt_frame(Place place, std::size_t depth, link::Frame details);

  void adopt_handle(Place place, link::Handle& handle);
  template <typename Reply>
  void adopt(Place place, Reply& reply) {
    if constexpr (link::kIsA<Reply, link::ListOf>) {
      for (auto& item : reply.items) adopt(place, item);
    } else if constexpr (requires { reply.handle; }) {
      adopt_handle(place, reply.handle);
    }
  }

  Processes& processes_;
  const Threads& threads_;
  const Breakpoints& breakpoints_;
  std::map<Place, Issued> issued_;
  std::map<FrameId, FramePlace> frames_;
  std::map<ValueId, ValuePlace> values_;
  std::map<SourcePlace, SourceId> sources_;
  FrameId last_frame_{};
  ValueId last_value_{};
  SourceId last_source_{};
};

}  // namespace dapdbg::core
