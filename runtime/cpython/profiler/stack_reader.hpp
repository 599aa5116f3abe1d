#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "protocol/link/profile.hpp"
#include "runtime/cpython/profiler/places.hpp"
#include "runtime/engine/line_table.hpp"
#include "runtime/engine/source_files.hpp"

namespace dapdbg::cpython {

/// Reads stacks many times a second, with no GIL. Unlike a snapshot it remembers each line that it
/// has seen, and says which object a method runs on.
class StackReader {
 public:
  struct Stack {
    /// Innermost first, without the debugger's own or a forking parent's. See `frame`.
    std::vector<std::int32_t> frames;
    /// The `Thread` or the `Process` that this is the body of. Only fit for a peek.
    objects::Address starter = nullptr;
    objects::Address outermost_code = nullptr;  ///< Only compared.
  };

  Stack read(objects::Address innermost_frame);
  [[nodiscard]] const link::ProfileFrame& frame(std::int32_t number) const {
    return frames_[static_cast<std::size_t>(number)];
  }
  /// Forgets what may have gone stale. Returns true if the frames' numbers were among that.
  bool tidy();

 private:
  enum class Receiver : std::uint8_t { kNone, kSelf, kArguments };

  /// One instruction of one function.
  struct Site {
    std::string function;
    std::string path;
    engine::Span span;
    engine::Owner owner{};
    Receiver receiver = Receiver::kNone;
    std::optional<std::string> callee;  ///< Read from the source when it is first innermost.
  };

  struct Call {
    PeekedFrame frame;
    Site* site;
    objects::Address self;

    [[nodiscard]] Places::Caller as_caller() const {
      return {frame, self, site->owner == engine::Owner::kUser};
    }
  };

  Site& site_of(const PeekedFrame& frame);
  engine::Owner owner_of(const std::string& path);
  std::string place_of(const Call& callee, const Call& caller);
  void add_native_callee(const Call& innermost, Stack& stack);
  std::int32_t number_of(const Call& call, std::string place, bool is_innermost);

  Places places_;
  os::PathResolver paths_;
  std::map<std::string, engine::Owner> owners_;
  /// By code, name and instruction. Other code may come to lie at the address of freed code.
  std::map<std::tuple<objects::Address, objects::Address, int>, Site> sites_;
  /// By site, the type of `self`, place, and whether it is innermost.
  std::map<std::tuple<const Site*, objects::Address, std::string, bool>, std::int32_t> numbers_;
  std::vector<link::ProfileFrame> frames_;
};

}  // namespace dapdbg::cpython
