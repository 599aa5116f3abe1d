#pragma once

#include <map>
#include <set>

#include "protocol/recording/recording.hpp"

namespace dapdbg::recorder {

/// Takes secrets and the environment's values out of a recording, just before it is written.
///
/// A secret is known by its name (protocol/framing/secrets.hpp): a variable's, a key's or a flag's,
/// or one that stands before it in some text, as in `Client(token='…')`. Once known, it is also
/// taken out wherever else it appears. A few services' keys are known by their looks alone.
class Mask {
 public:
  static constexpr std::string_view kPlaceholder = recording::kMasked;

  /// Each is `NAME=value`.
  void add_environment(const std::vector<std::string>& variables);
  void apply(recording::Recording& recording);

 private:
  /// In code, only a literal is a secret: `password = read()` has none.
  enum class Language : std::uint8_t { kText, kCode };

  void mask_by_names(recording::Recording& recording);
  void mask_rows(std::vector<recording::Variable>& rows, bool is_secret = false);
  void mask_replay(recording::RawJson& replay);
  void mask_command(std::vector<std::string>& words);
  void mask_named_values(std::string& text, Language language);
  void mask_url_passwords(std::string& text);
  void learn(std::string_view secret);
  void remove_known(std::string& text, bool with_environment) const;
  [[nodiscard]] bool is_from_environment(std::string_view name, std::string_view value) const;

  std::multimap<std::string, std::string, std::less<>> environment_;
  std::set<std::string, std::less<>> secrets_;
};

}  // namespace dapdbg::recorder
