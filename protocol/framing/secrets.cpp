#include "protocol/framing/secrets.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "protocol/framing/text.hpp"

namespace dapdbg::framing {
namespace {

/// Anywhere in a word, as in `PGPASSWORD`.
constexpr std::string_view kSecretParts =
    "password passwd passphrase secret credential apikey accesskey privatekey authkey";
constexpr std::string_view kSecretWords = "auth authorization bearer cookie cookies creds dsn jwt";
constexpr std::string_view kBeforeKey =
    "access account anthropic api app aws azure client comet encryption gcp hf license master "
    "openai private session signing ssh wandb";
/// After any other word, as in `forward_pass`, it is no password.
constexpr std::string_view kBeforePass = "admin db ftp mysql pg proxy redis root smtp user";
// A token is a piece of text if it has one of these beside it.
constexpr std::string_view kBeforeTextToken =
    "add blank bos cls end eos eot first image last mask max min n new next num pad per sep "
    "special start stop sub unk";
constexpr std::string_view kAfterTextToken =
    "budget count counts embedding embeddings emb id ids idx index indices labels len length "
    "lengths limit list logits loss mask pattern pos probs to type types weights";

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

/// In lower case. They end at anything but a letter, and where camel case begins another.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  unsigned char last = 0;
  for (const unsigned char each : name) {
    if (std::isalpha(each) != 0) {
      if (std::isalpha(last) == 0 || (std::islower(last) != 0 && std::isupper(each) != 0))
        words.emplace_back();
      words.back() += static_cast<char>(std::tolower(each));
    }
    last = each;
  }
  return words;
}

}  // namespace

bool is_secret_name(std::string_view name) {
  static const std::vector<std::string_view> kParts = split(kSecretParts, ' ');
  static const std::vector<std::string_view> kWords = split(kSecretWords, ' ');
  const std::vector<std::string> words = words_of(name);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string_view before = at > 0 ? words[at - 1] : std::string_view();
    const std::string_view after = at + 1 < words.size() ? words[at + 1] : std::string_view();
    const auto is_part = [&](std::string_view part) { return word.find(part) != word.npos; };
    if (std::ranges::any_of(kParts, is_part) || std::ranges::count(kWords, word) > 0) return true;
    if ((word == "key" || word == "keys") && is_among(before, kBeforeKey)) return true;
    if ((word == "pass" || word == "pwd") && is_among(before, kBeforePass)) return true;
    if (word == "tokens" && is_among(before, "access api refresh")) return true;
    if (word.ends_with("token") && !is_among(before, kBeforeTextToken) &&
        !is_among(after, kAfterTextToken)) {
      return true;
    }
  }
  return false;
}

}  // namespace dapdbg::framing
