#include "adapter/recorder/capture.hpp"

#include <ranges>

#include "protocol/recording/json.hpp"

namespace dapdbg::recorder {
namespace {

constexpr std::size_t kMostCrashFrames = 200;
constexpr std::size_t kMostCrashScopes = 32;
constexpr std::size_t kMostCrashQuestions = 500;
constexpr std::size_t kMostCrashRows = 5000;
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

  [[nodiscard]] std::size_t asked() const { return questions_.size(); }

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

/// Answers come in the order of their questions, so every tree grows a level at a time.
void ask_variables(Round& round, link::Handle parent, int levels,
                   std::vector<recording::Variable>& rows) {
  round.ask(
      link::VariablesQuery{.handle = parent}, [levels, &rows](Round& answered, const auto& listed) {
        const bool has_room = answered.capture.bytes < kMostCrashRows * kBytesPerRow;
        answered.capture.bytes += kBytesPerRow * listed.items.size();
        rows.reserve(listed.items.size());  // Later answers are written into them.
        for (const link::Variable& each : listed.items) {
          const bool expands =
              each.handle != 0 && levels > 0 && has_room && answered.asked() < kMostCrashQuestions;
          rows.push_back({.name = each.name,
                          .value = each.value,
                          .type = each.type,
                          .shape = each.shape,
                          .expression = each.evaluate_name,
                          .truncated = each.handle != 0 && !expands});
          if (expands) ask_variables(answered, each.handle, levels - 1, rows.back().children);
        }
      });
}

void ask_scopes(Round& round, std::size_t depth, int levels) {
  const auto take = [=](Round& answered, const link::ListOf<link::Scope>& scopes) {
    recording::Thread& thread = answered.capture.thread;
    for (const link::Scope& scope : scopes.items) {
      if (scope.name == "Locals") {
        thread.frames[depth].scopes = {{.name = scope.name}};
        ask_variables(answered, scope.handle, levels, thread.frames[depth].scopes[0].variables);
      } else if (scope.name == "Pipeline" && depth == 0) {
        ask_variables(answered, scope.handle, 0, thread.pipeline);
      }
    }
  };
  round.ask(link::ScopesQuery{static_cast<std::int32_t>(depth)}, take);
}

void take_crashed_stack(Round& round, const link::ListOf<link::Frame>& stack, int levels) {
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
    const bool has_locals = !frames.back().native && !frame.label && ++asked <= kMostCrashScopes;
    if (has_locals || depth == 0) ask_scopes(round, depth, frame.user_code ? levels : 0);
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

void capture_crash(core::Job& job, core::Place place, int levels, std::chrono::milliseconds timeout,
                   Captured done) {
  std::make_shared<Round>(job, place, timeout, std::move(done))
      ->ask(link::StackQuery{}, [levels](Round& round, const auto& stack) {
        take_crashed_stack(round, stack, levels);
      });
}

}  // namespace dapdbg::recorder
