#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>

namespace dapdbg::core {

// Ids count up from 1 and are never reused.
enum class ProcessId : std::int32_t {};
enum class CommandId : std::int32_t {};
enum class ThreadId : std::int32_t {};
enum class BreakpointId : std::int32_t {};
enum class FrameId : std::int32_t {};
enum class ValueId : std::int32_t {};
enum class SourceId : std::int32_t {};
enum class QuestionId : std::int32_t {};

template <typename Id>
constexpr std::int32_t number(Id id) {
  return static_cast<std::int32_t>(id);
}

template <typename Id>
Id next_id(Id& last) {
  return last = Id{number(last) + 1};
}

/// A request that cannot be met, in words for the user. It is thrown if that is known at once.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename T>
using Result = std::variant<T, Error>;
template <typename T>
using Done = std::function<void(Result<T>)>;

/// Dropping a timer cancels it.
using Timer = std::shared_ptr<void>;
using Schedule = std::function<Timer(std::chrono::milliseconds, std::function<void()>)>;

}  // namespace dapdbg::core
