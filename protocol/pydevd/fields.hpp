#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "protocol/framing/text.hpp"
#include "protocol/pydevd/quoting.hpp"

namespace dapdbg::pydevd {

/// A field is missing or malformed. This fails one request, not the connection.
class FieldError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cursor over tab-separated text. Each `what` names the field in the FieldError.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::string_view peek() const { return rest_.substr(0, rest_.find('\t')); }

  std::string_view text(std::string_view what) {
    require(what);
    const auto field = peek();
    done_ = field.size() == rest_.size();
    rest_.remove_prefix(done_ ? field.size() : field.size() + 1);
    return field;
  }

  /// Takes a field from the far end, for those that follow code: the IDE leaves its tabs raw.
  std::string_view last(std::string_view what) {
    require(what);
    const auto tab = rest_.rfind('\t');
    done_ = tab == std::string_view::npos;
    const auto field = rest_.substr(done_ ? 0 : tab + 1);
    rest_ = rest_.substr(0, done_ ? 0 : tab);
    return field;
  }

  /// All that is left, tabs included.
  std::string_view remainder(std::string_view what) {
    require(what);
    done_ = true;
    return rest_;
  }

  int number(std::string_view what) {
    constexpr std::size_t kShownBytes = 40;
    const auto field = text(what);
    if (const auto value = framing::parse_number<int>(field)) return *value;
    // The field may be anything, and the error may end on a terminal.
    throw FieldError("the " + std::string(what) + " is not a number: '" +
                     quote_value(field.substr(0, kShownBytes)) + "'");
  }

 private:
  void require(std::string_view what) const {
    if (done_) throw FieldError("the " + std::string(what) + " is missing");
  }

  std::string_view rest_;
  bool done_ = false;
};

}  // namespace dapdbg::pydevd
