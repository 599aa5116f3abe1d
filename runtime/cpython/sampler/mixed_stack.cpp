#include "runtime/cpython/sampler/mixed_stack.hpp"

#include "runtime/cpython/capi/python.hpp"

#include <gnu/libc-version.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "protocol/link/codec.hpp"
#include "runtime/cpython/sampler/peek.h"
#include "runtime/native/process_copy.hpp"
#include "runtime/native/symbols.hpp"
#include "runtime/native/thread_hold.hpp"
#include "runtime/native/unwind.hpp"

namespace dapdbg::cpython::mixed_stack {
namespace {

using native::Address;
using native::Call;

/// Of a longer run of native frames, as in a stack overflow, each end keeps this many.
constexpr std::size_t kFramesAtEachEnd = 32;

/// The interpreter's functions that only pass a call on.
constexpr std::array<std::string_view, 14> kPlumbing{
    "_PyEval_",      "_PyObject_",     "PyObject_Call", "PyObject_Vectorcall",
    "_PyVectorcall", "cfunction_",     "method_vect",   "PyCFunction_",
    "_Py_Call",      "_Py_VectorCall", "_Py_Builtin",   "do_call",
    "call_function", "_TAIL_CALL_"};

link::SampledFrame remark(std::string text) {
  return {.function = std::move(text), .kind = link::FrameKind::kNative};
}

/// The Python frames that one call of the interpreter's loop is running.
struct Activation {
  Frames frames;
  Address on_c_stack = 0;
};

std::vector<Activation> read_activations(const void* state) {
  std::vector<Activation> activations(1);
  PeekedThread thread{};
  if (!dapdbg_peek_thread(state, &thread)) return {};
  PeekedFrame frame{};
  const void* entry = nullptr;
  const void* address = thread.frame;
  for (std::size_t seen = 0; seen < 2 * snapshot::kWholeStack && dapdbg_peek_frame(address, &frame);
       ++seen, address = frame.caller) {
    if (frame.is_python) {
      activations.back().frames.push_back({.function = snapshot::read_string(frame.name),
                                           .path = snapshot::read_string(frame.filename),
                                           .line = snapshot::locate(frame).line,
                                           .address = reinterpret_cast<std::int64_t>(address)});
    }
    if (const void* next = dapdbg_peek_entry(address, state, entry)) {
      entry = next;
      activations.back().on_c_stack = reinterpret_cast<Address>(entry);
      activations.emplace_back();
    }
  }
  std::erase_if(activations, [](const Activation& each) { return each.frames.empty(); });
  return activations;
}

/// Native calls, and the Python frames that made the outermost of them.
struct Stretch {
  std::vector<Call> calls;
  Frames callers;
};

/// An activation takes the place of the native frame whose part of the stack it lies in. That
/// needs no symbols, and holds however the interpreter was compiled.
std::vector<Stretch> interleave(const std::vector<Call>& calls,
                                const std::vector<Activation>& activations) {
  std::vector<Stretch> stretches(1);
  auto pending = activations.begin();
  const auto close_stretch = [&](auto end) {
    for (Frames& callers = stretches.back().callers; pending != end; ++pending) {
      callers.insert(callers.end(), pending->frames.begin(), pending->frames.end());
    }
    stretches.emplace_back();
  };
  for (auto call = calls.begin(); call != calls.end(); ++call) {
    const auto caller = std::next(call);
    const auto lies_here = [&](const Activation& each) {
      return caller != calls.end() && !caller->was_interrupted && call->sp <= each.on_c_stack &&
             each.on_c_stack < caller->sp;
    };
    // The next may have no native frame, if it is only just being entered.
    const auto last = pending + std::min<std::ptrdiff_t>(2, activations.end() - pending);
    const auto found = std::find_if(pending, last, lies_here);
    if (found == last) {
      stretches.back().calls.push_back(*call);
    } else {
      close_stretch(std::next(found));
    }
  }
  if (pending != activations.end()) close_stretch(activations.end());
  return stretches;
}

/// Does the work inside the copy of the process.
class Reader {
 public:
  void add(const snapshot::Thread& thread, const native::Registers& registers) {
    std::vector<Stretch> stretches =
        interleave(native::unwind(registers, libraries_), read_activations(thread.address));
    drop_passing_handler(stretches.front().calls);
    for (Stretch& stretch : stretches) {
      const bool is_innermost = &stretch == &stretches.front();
      const bool is_outermost = &stretch == &stretches.back();
      std::erase_if(stretch.calls, [&](const Call& call) {
        const native::Library* library = libraries_.at(call.pc);
        return library == ours_ || (!is_innermost && library == interpreter_) ||
               (!is_innermost && is_outermost && (library == libc_ || library == executable_));
      });
      for (const Call& call : stretch.calls) wanted_.insert(libraries_.at(call.pc));
    }
    threads_.emplace_back(thread.id, std::move(stretches));
  }

  /// As the bytes of a message, since only bytes can leave the copy.
  std::string describe(bool with_symbols) {
    wanted_.erase(nullptr);
    if (with_symbols) symbols_.emplace(wanted_);
    link::ListOf<link::ThreadStack> stacks;
    for (const auto& [id, stretches] : threads_) {
      Frames& frames = stacks.items.emplace_back(link::ThreadStack{.thread = id}).frames;
      for (const Stretch& stretch : stretches) {
        append_calls(stretch.calls, frames);
        while (frames.size() > 1 && is_plumbing(frames.back())) frames.pop_back();
        frames.insert(frames.end(), stretch.callers.begin(), stretch.callers.end());
      }
    }
    return link::encode(link::Answer{0, std::move(stacks)});
  }

 private:
  /// faulthandler raises the signal again from its own handler.
  void drop_passing_handler(std::vector<Call>& calls) const {
    const auto interrupted = std::find_if(calls.begin() + (calls.empty() ? 0 : 1), calls.end(),
                                          [](const Call& call) { return call.was_interrupted; });
    // The last is where a handler returns to, which may be in the kernel's page.
    if (interrupted != calls.end() &&
        std::all_of(calls.begin(), std::prev(interrupted), [&](const Call& call) {
          return libraries_.at(call.pc) == libc_ || libraries_.at(call.pc) == interpreter_;
        })) {
      calls.erase(calls.begin(), interrupted);
    }
  }

  [[nodiscard]] bool is_plumbing(const link::SampledFrame& frame) const {
    const auto begins = [&](std::string_view name) { return frame.function.starts_with(name); };
    return frame.kind == link::FrameKind::kNative && interpreter_ != nullptr &&
           frame.library == interpreter_->path && std::ranges::any_of(kPlumbing, begins);
  }

  void append_calls(std::span<const Call> calls, Frames& frames) {
    if (calls.size() > 3 * kFramesAtEachEnd) {
      append_calls(calls.first(kFramesAtEachEnd), frames);
      const std::size_t left_out = calls.size() - (2 * kFramesAtEachEnd);
      frames.push_back(remark(std::to_string(left_out) + " more native frames"));
      calls = calls.last(kFramesAtEachEnd);
    }
    for (const Call& call : calls) append_call(call, frames);
  }

  void append_call(const Call& call, Frames& frames) {
    if (call.pc == 0) {
      frames.push_back(remark("a call through a null pointer"));
      return;
    }
    const native::Library* library = libraries_.at(call.pc);
    const bool has_symbols = symbols_ && library != nullptr;
    for (const native::Symbol& symbol :
         has_symbols ? symbols_->at(call.pc, *library) : std::vector<native::Symbol>(1)) {
      frames.push_back({.function = symbol.function,
                        .path = symbol.path,
                        .line = symbol.line,
                        .kind = link::FrameKind::kNative,
                        .library = library != nullptr ? library->path : "",
                        .address = static_cast<std::int64_t>(
                            call.pc - (library != nullptr ? library->bias : 0))});
    }
  }

  template <typename Function>
  const native::Library* library_of(Function* function) const {
    return libraries_.at(reinterpret_cast<Address>(function));
  }

  native::Libraries libraries_;
  const native::Library* ours_ = library_of(remark);
  const native::Library* interpreter_ = library_of(PyEval_GetFrame);
  const native::Library* libc_ = library_of(gnu_get_libc_version);
  const native::Library* executable_ = libraries_.executable();
  std::set<const native::Library*> wanted_;
  std::optional<native::Symbols> symbols_;
  std::vector<std::pair<link::NativeThread, std::vector<Stretch>>> threads_;
};

template <typename GetRegisters>
void read_in_copy(native::ProcessCopy& copy, std::span<const snapshot::Thread> threads,
                  const GetRegisters& registers) {
  Reader reader;
  for (const snapshot::Thread& thread : threads) reader.add(thread, registers(thread.id));
  copy.publish(reader.describe(false));
  copy.publish(reader.describe(true));
}

Frames only_python(const snapshot::Thread& thread, const std::string& reason) {
  Frames frames{remark("no native frames: " + reason)};
  for (const Activation& each : read_activations(thread.address)) {
    frames.insert(frames.end(), each.frames.begin(), each.frames.end());
  }
  return frames;
}

Stacks collect(native::ProcessCopy& copy, std::span<const snapshot::Thread> threads) {
  link::Decoder<link::ToAdapter> decoder;
  decoder.feed(copy.result());
  const std::string failure = copy.failure();
  Stacks stacks;
  if (std::optional<link::ToAdapter> message = decoder.next()) {
    link::Reply& reply = std::get<link::Answer>(*message).reply;
    for (link::ThreadStack& stack : std::get<link::ListOf<link::ThreadStack>>(reply).items) {
      if (!failure.empty()) stack.frames.push_back(remark("no symbols: " + failure));
      stacks[stack.thread] = std::move(stack.frames);
    }
  }
  for (const snapshot::Thread& thread : threads) {
    if (stacks.contains(thread.id)) continue;
    stacks[thread.id] = only_python(thread, failure.empty() ? "there are too many" : failure);
  }
  return stacks;
}

}  // namespace

Stacks of_still_threads(std::span<const snapshot::Thread> threads,
                        const std::function<native::Registers(link::NativeThread)>& registers) {
  native::ProcessCopy copy(kTimeLimit, [&](auto& it) { read_in_copy(it, threads, registers); });
  return collect(copy, threads);
}

Stacks of_live_threads(std::vector<snapshot::Thread> threads) {
  constexpr int kMostTries = 3;
  const auto end = std::chrono::steady_clock::now() + (kTimeLimit / 2);
  Stacks stacks;
  for (int tries = 0;
       tries < kMostTries && !threads.empty() && std::chrono::steady_clock::now() < end; ++tries) {
    std::vector<link::NativeThread> ids(threads.size());
    std::ranges::transform(threads, ids.begin(), &snapshot::Thread::id);

    std::optional<native::ThreadHold> hold(std::in_place, ids, native::ThreadHold::Manner::kGentle);
    native::ProcessCopy copy(kTimeLimit, [&](auto& it) {
      read_in_copy(it, threads, [&](link::NativeThread id) { return hold->registers(id); });
    });
    std::erase_if(ids, [&](link::NativeThread id) { return !hold->is_still(id); });
    hold.reset();
    if (ids.empty()) continue;

    Stacks read = collect(copy, threads);
    for (const link::NativeThread id : ids) stacks[id] = std::move(read[id]);
    std::erase_if(threads, [&](const snapshot::Thread& each) { return stacks.contains(each.id); });
  }
  for (const snapshot::Thread& thread : threads) {
    stacks[thread.id] = only_python(thread, "the thread could not be caught at rest");
  }
  return stacks;
}

}  // namespace dapdbg::cpython::mixed_stack
