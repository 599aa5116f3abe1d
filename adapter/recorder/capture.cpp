#include "adapter/recorder/capture.hpp"

#include <ranges>

#include "protocol/recording/json.hpp"

namespace dapdbg::recorder {
namespace {

constexpr std::size_t kMostCrashFrames = 200;
constexpr std::size_t kMostCrashScopes = 32;
constexpr std::size_t kBytesPerRow = 500;

/// The questions that make one capture. It is done when the last is answered, or at its deadline.
class Round : public std::enable_shared_from_this<Round> {
 public:
  Round(core::Job& job, core::Place place, std::chrono::milliseconds timeout, Captured done)
      : processes_(job.processes()), place_(place), done_(std::move(done)) {
    capture.pid = processes_.at(place.process).hello.pid;
    capture.thread.id = place.thread;
    deadline_ = job.after(timeout, [this] {
      const auto alive = shared_from_this();
      for (const core::QuestionId each : std::vector(questions_))
        processes_.cancel(each, "time ran out");
    });
  }

  template <typename Query, typename Take>
  void ask(Query query, Take take) {
    ++open_;
    const auto on_answer = [self = shared_from_this(), take](auto result) {
      try {
        if (const auto* error = std::get_if<core::Error>(&result)) throw *error;
        take(*self, std::get<0>(std::move(result)));
      } catch (const std::exception& error) {
        self->capture.notes = {"Variables of process " + std::to_string(self->capture.pid) +
                               " are left out: " + error.what() + "."};
      }
      if (--self->open_ == 0) self->done_(std::move(self->capture));
    };
    questions_.push_back(processes_.ask(place_, std::move(query), on_answer));
  }

  Capture capture;

 private:
  core::Processes& processes_;
  core::Place place_;
  Captured done_;
  std::vector<core::QuestionId> questions_;
  int open_ = 0;
  core::Timer deadline_;
};

void take_document(Round& round, link::Document document) {
  recording::fill_from_json(recording::parse_json(document.json, "its answer"), round.capture);
  // As structs, it takes a few times the room of its text.
  round.capture.bytes = 3 * document.json.size();
  for (link::Blob& blob : document.blobs) {
    round.capture.bytes += blob.bytes.size();
    round.capture.blobs[blob.name] = std::move(blob.bytes);
  }
}

void ask_variables(Round& round, std::size_t depth, const link::Scope& scope) {
  const auto take = [depth, name = scope.name](Round& answered, const auto& variables) {
    recording::Scope rows{.name = name};
    for (const link::Variable& each : variables.items) {
      rows.variables.push_back(
          {.name = each.name, .value = each.value, .type = each.type, .shape = each.shape});
    }
    answered.capture.bytes += kBytesPerRow * rows.variables.size();
    recording::Thread& thread = answered.capture.thread;
    if (name != "Pipeline") {
      thread.frames[depth].scopes.push_back(std::move(rows));
    } else if (thread.pipeline.empty()) {
      thread.pipeline = std::move(rows.variables);
    }
  };
  round.ask(link::VariablesQuery{.handle = scope.handle}, take);
}

void take_crashed_stack(Round& round, const link::ListOf<link::Frame>& stack) {
  std::vector<recording::Frame>& frames = round.capture.thread.frames;
  std::size_t asked = 0;
  for (const link::Frame& frame : stack.items | std::views::take(kMostCrashFrames)) {
    const std::size_t depth = frames.size();
    frames.push_back({.name = frame.name,
                      .path = frame.path,
                      .line = frame.line,
                      .user_code = frame.user_code,
                      .label = frame.label,
                      .native = frame.kind == link::FrameKind::kNative,
                      .library = frame.library,
                      .address = static_cast<std::uint64_t>(frame.address)});
    if (frames.back().native || frame.label || ++asked > kMostCrashScopes) continue;
    round.ask(link::ScopesQuery{static_cast<std::int32_t>(depth)},
              [depth](Round& answered, const link::ListOf<link::Scope>& scopes) {
                for (const link::Scope& scope : scopes.items) {
                  if (scope.name != "Globals") ask_variables(answered, depth, scope);
                }
              });
  }
}

}  // namespace

void capture_thread(core::Job& job, core::ProcessId process, link::CaptureQuery query,
                    std::chrono::milliseconds timeout, Captured done) {
  // The listing that is under way when its time is up may take as long again.
  query.most_milliseconds = static_cast<std::int32_t>(timeout.count() * 2 / 5);
  std::make_shared<Round>(job, core::Place{process, query.target}, timeout, std::move(done))
      ->ask(query, take_document);
}

void capture_crash(core::Job& job, core::Place place, std::chrono::milliseconds timeout,
                   Captured done) {
  std::make_shared<Round>(job, place, timeout, std::move(done))
      ->ask(link::StackQuery{}, take_crashed_stack);
}

}  // namespace dapdbg::recorder
