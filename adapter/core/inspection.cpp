#include "adapter/core/inspection.hpp"

#include <algorithm>

#include "protocol/link/native_frames.hpp"

namespace dapdbg::core {
namespace {

template <typename Id, typename Entry>
const Entry& find_in(const std::map<Id, Entry>& entries, Id id, const char* kind) {
  const auto found = entries.find(id);
  if (found == entries.end()) {
    throw Error("there is no " + std::string(kind) + " " + std::to_string(number(id)) +
                ": ids last only until their thread goes on");
  }
  return found->second;
}

std::vector<link::Frame> native_top_of(const std::vector<link::ThreadStack>& stacks,
                                       link::NativeThread thread) {
  std::vector<link::Frame> top;
  const auto stack = std::ranges::find(stacks, thread, &link::ThreadStack::thread);
  if (stack == stacks.end()) return top;
  for (const link::SampledFrame& frame : stack->frames) {
    if (frame.kind != link::FrameKind::kNative) break;
    top.push_back(link::native_frame(frame));
  }
  return top;
}

}  // namespace

QuestionId Inspection::stack(ThreadId thread, Done<std::vector<Frame>> done) {
  const Place place = threads_.at(thread).place;
  return processes_.ask(place, link::StackQuery{}, [this, place, done = std::move(done)](auto got) {
    if (auto* error = std::get_if<Error>(&got)) {
      done(std::move(*error));
      return;
    }
    std::vector<Frame> frames;
    for (link::Frame& details : std::get<0>(got).items) {
      frames.push_back(adopt_frame(place, frames.size(), std::move(details)));
    }
    done(std::move(frames));
  });
}

QuestionId Inspection::stack_with_native_top(ThreadId thread, Done<std::vector<Frame>> done) {
  const Place place = threads_.at(thread).place;
  const auto add_python = [this, thread, place, done = std::move(done)](auto dumped) {
    if (!threads_.all().contains(thread)) {
      done(Error("the thread has ended"));
      return;
    }
    std::vector<link::Frame> top;
    if (const auto* dump = std::get_if<0>(&dumped)) top = native_top_of(dump->items, place.thread);
    stack(thread, [this, place, top, done](Result<std::vector<Frame>> got) {
      if (auto* frames = std::get_if<0>(&got)) {
        std::vector<FrameId>& ids = issued_[place].native_top;
        for (std::size_t at = 0; at < top.size(); ++at) {
          if (at == ids.size()) frames_[ids.emplace_back(next_id(last_frame_))] = {place, 0};
          frames->insert(frames->begin() + static_cast<std::ptrdiff_t>(at), {ids[at], top[at]});
        }
      }
      done(std::move(got));
    });
  };
  return processes_.ask({place.process}, link::StackDumpQuery{true, place.thread}, add_python);
}

Frame Inspection::adopt_frame(Place place, std::size_t depth, link::Frame details) {
  std::vector<FrameId>& ids = issued_[place].frames;
  if (depth == ids.size()) {
    ids.push_back(next_id(last_frame_));
    frames_[ids.back()] = {place, static_cast<std::int32_t>(depth)};
  }
  Frame frame{.id = ids[depth], .details = std::move(details)};
  if (!frame.details.real_path.empty()) {
    frame.details.path = breakpoints_.client_path(processes_.at(place.process), frame.details.path,
                                                  frame.details.real_path);
  } else if (!frame.details.label && frame.details.kind == link::FrameKind::kPython) {
    const auto [entry, is_new] = sources_.try_emplace({place.process, frame.details.path});
    if (is_new) entry->second = next_id(last_source_);
    frame.source = entry->second;
  }
  return frame;
}

void Inspection::adopt_handle(Place place, link::Handle& handle) {
  if (handle == 0) return;
  const ValueId id = next_id(last_value_);
  values_[id] = {place, handle};
  issued_[place].values.push_back(id);
  handle = number(id);
}

const Inspection::FramePlace& Inspection::find(FrameId frame) const {
  return find_in(frames_, frame, "frame");
}

const Inspection::ValuePlace& Inspection::find(ValueId value) const {
  return find_in(values_, value, "variable");
}

const Inspection::SourcePlace& Inspection::find(SourceId source) const {
  for (const auto& [place, id] : sources_) {
    if (id == source) return place;
  }
  throw Error("there is no source " + std::to_string(number(source)));
}

void Inspection::forget(Place place) {
  const auto entry = issued_.extract(place);
  if (!entry) return;
  for (const FrameId id : entry.mapped().frames) frames_.erase(id);
  for (const FrameId id : entry.mapped().native_top) frames_.erase(id);
  for (const ValueId id : entry.mapped().values) values_.erase(id);
}

void Inspection::forget_process(ProcessId process) {
  forget({process});
  std::erase_if(sources_, [&](const auto& entry) { return entry.first.process == process; });
}

void Inspection::forget_all() {
  issued_.clear();
  frames_.clear();
  values_.clear();
}

}  // namespace dapdbg::core
