#include "adapter/recorder/mask.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "protocol/framing/secrets.hpp"
#include "protocol/framing/text.hpp"
#include "protocol/recording/json.hpp"

namespace dapdbg::recorder {
namespace {

using framing::is_secret_name;
constexpr std::size_t kEnd = std::string_view::npos;

/// A shorter value is masked where it has its name. Elsewhere it is likelier to be a mere word.
constexpr std::size_t kShortestKnown = 8;
constexpr std::size_t kMostSecrets = 1000;
/// What ends a value that was too long to show.
constexpr std::string_view kEllipsis = "…";

bool is_quote(char each) { return each == '\'' || each == '"'; }

bool is_in_name(char each) {
  return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_' || each == '-';
}

bool is_secret_flag(std::string_view word) {
  return word.starts_with('-') && word.find('=') == kEnd && is_secret_name(word);
}

bool is_upper(unsigned char each) { return std::isupper(each) != 0; }

/// A key of a well-known service needs no name to be told by.
bool is_access_token(std::string_view word) {
  constexpr std::array<std::pair<std::string_view, std::size_t>, 10> kLeastLengths{
      {{"AIza", 39},
       {"AKIA", 20},
       {"ASIA", 20},
       {"gho_", 40},
       {"ghp_", 40},
       {"github_pat_", 60},
       {"glpat-", 26},
       {"hf_", 37},
       {"sk-", 35},
       {"xoxb-", 35}}};
  return std::ranges::any_of(kLeastLengths, [&](const auto& kind) {
    const auto& [start, least] = kind;
    if (!word.starts_with(start) || word.size() < least) return false;
    // Unlike an identifier, it has capitals, and is not in short words.
    const std::string_view end = word.substr(word.size() - kShortestKnown * 2);
    return std::ranges::any_of(end, is_upper) && std::ranges::count(end, '_') < 2;
  });
}

/// What signs a URL, as in `?X-Amz-Signature=…`. Elsewhere these names are harmless.
bool is_signature(std::string_view name) {
  return name == "sig" || name == "key" || name == "signature" || name.ends_with("Signature");
}

/// The text of a string or bytes as Python shows it, as far as it is shown. Empty for all else.
std::string_view unquote(std::string_view shown) {
  if (shown.starts_with('b')) shown.remove_prefix(1);
  if (shown.empty() || !is_quote(shown.front())) return {};
  shown = shown.substr(0, std::min(shown.find(kEllipsis), shown.find(shown.front(), 1)));
  return shown.substr(1);
}

std::size_t skip_spaces(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(" \t", at), text.size());
}

/// `at` is a quote. A literal that was cut short ends at its ellipsis.
std::size_t end_of_literal(std::string_view text, std::size_t at) {
  const std::string triple(3, text[at]);
  if (text.substr(at).starts_with(triple))
    return std::min(text.find(triple, at + 3), text.size() - 3) + 3;
  for (std::size_t next = at + 1; next < text.size(); next += text[next] == '\\' ? 2 : 1) {
    if (text[next] == text[at]) return next + 1;
    if (text[next] == '\n') return next;
    if (text.substr(next).starts_with(kEllipsis)) return next + kEllipsis.size();
  }
  return text.size();
}

/// Where the literal at `at` has its quote, which a letter such as `b` may come before.
std::size_t quote_of(std::string_view text, std::size_t at) {
  if (at < text.size() && std::string_view("bru").find(text[at]) != kEnd) ++at;
  return at < text.size() && is_quote(text[at]) ? at : kEnd;
}

/// The length of the quote at `at` with the backslashes before it, as in JSON within a string.
std::size_t escaped_quote_at(std::string_view text, std::size_t at) {
  const std::size_t quote = text.find_first_not_of('\\', at);
  return quote != kEnd && quote > at && is_quote(text[quote]) ? quote + 1 - at : 0;
}

/// A literal, or a word with any brackets that it opens.
std::size_t end_of_value(std::string_view text, std::size_t at) {
  if (const std::size_t quote = quote_of(text, at); quote != kEnd)
    return end_of_literal(text, quote);
  if (const std::size_t length = escaped_quote_at(text, at); length > 0) {
    const std::size_t last = text.find(text.substr(at, length), at + length);
    return std::min(last == kEnd ? text.size() : last + length, text.find('\n', at));
  }
  for (const std::string_view scheme : {"Basic ", "Bearer ", "Token ", "bearer ", "token "}) {
    if (text.substr(at).starts_with(scheme)) at += scheme.size();
  }
  for (int depth = 0; at < text.size() && text[at] != '\n';) {
    const auto is_one_of = [&](std::string_view set) { return set.find(text[at]) != kEnd; };
    if (depth == 0 && is_one_of(" \t,;&)]}>'\"")) break;
    depth += is_one_of("([{<") ? 1 : 0;
    depth -= is_one_of(")]}>") ? 1 : 0;
    at = is_quote(text[at]) ? end_of_literal(text, at) : at + 1;
  }
  return at;
}

/// Where the value starts if `at` is the colon of an annotation, as in `: str | None = …`.
std::size_t skip_annotation(std::string_view text, std::size_t at) {
  int depth = 0;
  for (++at; at < text.size(); ++at) {
    const char each = text[at];
    depth += (each == '[' ? 1 : 0) - (each == ']' ? 1 : 0);
    if (text.substr(at).starts_with(" = ")) return skip_spaces(text, at + 2);
    const std::string_view allowed = depth > 0 ? " |.[]," : " |.]";
    if (!is_in_name(each) && allowed.find(each) == kEnd) break;
  }
  return kEnd;
}

/// Where a flag that is declared at `at`, as by `add_argument`, has its default.
std::size_t find_default(std::string_view text, std::size_t at) {
  constexpr std::string_view kKeyword = "default=";
  const std::size_t found = text.substr(at, text.find(')', at) - at).find(kKeyword);
  return found == kEnd ? kEnd : at + found + kKeyword.size();
}

/// A formatter puts a long literal in parentheses, on a line of its own.
std::size_t skip_parenthesis(std::string_view text, std::size_t at) {
  if (!text.substr(at).starts_with('(')) return at;
  const std::size_t inner = std::min(text.find_first_not_of(" \t\r\n", at + 1), text.size());
  return inner > at + 1 && quote_of(text, inner) != kEnd ? inner : at;
}

/// Where the value of the name from `begin` to `end` starts, if it has one: after `=` or `:`, or as
/// the next word of a flag or the second of a pair.
std::size_t start_of_value(std::string_view text, std::size_t begin, std::size_t end) {
  const bool is_quoted = end < text.size() && is_quote(text[end]);
  const bool is_flag = text.substr(begin).starts_with("--");
  std::size_t at = end + (is_quoted ? 1 : escaped_quote_at(text, end));
  if (is_quoted && text.substr(at).starts_with(']')) ++at;
  at = skip_spaces(text, at);
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("==") || rest.starts_with("::")) return kEnd;
  const std::size_t further = rest.starts_with(':') && !is_quoted ? skip_annotation(text, at)
                              : is_flag && is_quoted              ? find_default(text, at)
                                                                  : kEnd;
  if (further != kEnd && quote_of(text, further) != kEnd) return further;
  const std::string_view before = text.substr(0, begin > 0 ? begin - 1 : 0);
  const bool is_pair = is_quoted && (is_flag || before.ends_with('(') || before.ends_with("(b"));
  if (rest.starts_with('=') || rest.starts_with(':') || (is_pair && rest.starts_with(',')))
    return skip_parenthesis(text, skip_spaces(text, at + 1));
  return is_flag && !is_quoted && at > end && !rest.starts_with('-') ? at : kEnd;
}

template <typename Visit>
void for_each_text(recording::Exception& exception, const Visit& visit) {
  visit(exception.message, false);
  visit(exception.traceback, true);
  for (recording::Exception& inner : exception.inner) for_each_text(inner, visit);
}

/// Calls `visit(text, is_code)` for the free text, and `visit_rows` for each list of variables.
template <typename Visit, typename VisitRows>
void for_each_part(recording::Recording& whole, const Visit& visit, const VisitRows& visit_rows) {
  visit(whole.cause.summary, false);
  if (whole.cause.exception) for_each_text(*whole.cause.exception, visit);
  for (auto* list : {&whole.survived, &whole.later}) {
    for (recording::Survived& each : *list) {
      visit(each.summary, false);
      visit(each.sample, false);
    }
  }
  for (std::string& note : whole.notes) visit(note, false);
  for (const recording::Source& source : whole.sources) visit(whole.blobs[source.blob], true);
  for (recording::Process& process : whole.processes) {
    visit(process.program, true);
    visit(process.problem, false);
    for (recording::Batch& batch : process.recent_batches) {
      for (std::string& sample : batch.samples) visit(sample, false);
    }
    for (recording::Thread& thread : process.threads) {
      visit(thread.name, false);
      visit(thread.awaits, false);
      visit_rows(thread.pipeline);
      for (recording::Frame& frame : thread.frames) {
        visit(frame.code, true);
        for (recording::Scope& scope : frame.scopes) visit_rows(scope.variables);
      }
    }
  }
}

template <typename Visit>
void for_each_row(std::vector<recording::Variable>& rows, const Visit& visit) {
  for (recording::Variable& row : rows) {
    visit(row);
    for_each_row(row.children, visit);
  }
}

/// Also where only its start is shown. With `only_alone`, only where it is all of a literal.
void replace_all(std::string& text, std::string_view value, std::string_view with,
                 bool only_alone) {
  const std::string_view start = value.substr(0, kShortestKnown);
  for (std::size_t at = text.find(start); at != kEnd; at = text.find(start, at + 1)) {
    const std::string_view rest = std::string_view(text).substr(at);
    const auto size =
        static_cast<std::size_t>(std::ranges::mismatch(value, rest).in2 - rest.begin());
    const bool is_cut = rest.substr(size).starts_with(kEllipsis);
    const bool is_alone =
        at > 0 && is_quote(text[at - 1]) && (is_cut || rest.substr(size).starts_with(text[at - 1]));
    if ((size < value.size() && !is_cut) || (only_alone && !is_alone)) continue;
    text.replace(at, size, with);
    at += with.size() - 1;
  }
}

}  // namespace

void Mask::add_environment(const std::vector<std::string>& variables) {
  for (const std::string& each : variables) {
    const std::size_t equals = each.find('=');
    if (equals == kEnd) continue;
    std::pair<const std::string, std::string> entry(each.substr(0, equals),
                                                    each.substr(equals + 1));
    const auto [first, last] = environment_.equal_range(entry.first);
    if (std::find(first, last, entry) != last) continue;
    if (is_secret_name(entry.first)) learn(entry.second);
    std::string scratch = entry.second;
    mask_url_passwords(scratch);  // To learn them.
    environment_.insert(std::move(entry));
  }
}

void Mask::apply(recording::Recording& recording) {
  mask_by_names(recording);
  const auto from_row = [&](recording::Variable& row) {
    remove_known(row.value, true);
    remove_known(row.name, false);
    remove_known(row.expression, false);
  };
  for_each_part(
      recording, [&](std::string& text, bool) { remove_known(text, false); },
      [&](auto& rows) { for_each_row(rows, from_row); });
  for (std::string& word : recording.command) remove_known(word, false);
  mask_replay(recording.replay);
}

/// A replay takes `<$NAME>` from its own environment.
void Mask::mask_replay(recording::RawJson& replay) {
  if (replay.text.empty()) return;
  recording::Json whole = recording::as_json(replay, recording::Defaults::kWritten);
  for (std::vector waiting{&whole}; !waiting.empty();) {
    recording::Json& value = *waiting.back();
    waiting.pop_back();
    if (value.is_structured()) {
      for (recording::Json& each : value) waiting.push_back(&each);
    } else if (auto* text = value.get_ptr<std::string*>()) {
      mask_named_values(*text, Language::kText);
      remove_known(*text, false);
      if (text->size() < kShortestKnown) continue;
      const auto is_it = [&](const auto& variable) { return variable.second == *text; };
      const auto variable = std::ranges::find_if(environment_, is_it);
      if (variable != environment_.end()) *text = "<$" + variable->first + ">";
    }
  }
  replay.text = whole.dump(-1, ' ', false, recording::Json::error_handler_t::replace);
}

void Mask::mask_by_names(recording::Recording& recording) {
  mask_command(recording.command);
  std::set<std::string> arrays;
  const auto list_array = [&](const recording::Variable& row) {
    if (row.array) arrays.insert(row.array->blob);
  };
  for_each_part(
      recording,
      [&](std::string& text, bool is_code) {
        mask_named_values(text, is_code ? Language::kCode : Language::kText);
      },
      [&](auto& rows) {
        mask_rows(rows);
        for_each_row(rows, list_array);
      });
  std::erase_if(recording.blobs, [&](const auto& blob) {
    return blob.first.find("arrays/") != kEnd && !arrays.contains(blob.first);
  });
}

/// `is_secret` is for the children of a secret, which are only learned from.
void Mask::mask_rows(std::vector<recording::Variable>& rows, bool is_secret) {
  bool is_next_secret = false;
  for (recording::Variable& row : rows) {
    const std::string_view key = unquote(row.name);
    const std::string_view name = key.empty() ? row.name : key;
    const std::string text(unquote(row.value));
    // It helps to know that a token is missing, and it tells nothing.
    const bool is_blank = row.value == "None" || row.value == "''" || row.type == "bool";
    const bool is_hidden = !is_blank && (is_secret || is_next_secret || is_secret_name(name));
    const bool is_listed = !is_blank && is_from_environment(name, text);
    is_next_secret =
        is_secret_flag(text) || (rows.size() == 2 && row.name == "0" &&
                                 (is_secret_name(text) || environment_.contains(text)));
    mask_rows(row.children, is_hidden);
    if (is_hidden) learn(text);
    if (is_hidden || is_listed) {
      row = {.name = std::move(row.name),
             .value = std::string(kPlaceholder),
             .type = std::move(row.type),
             .masked = true};
    } else {
      mask_named_values(row.value, Language::kText);
    }
  }
}

void Mask::mask_command(std::vector<std::string>& words) {
  bool is_next_secret = false;
  for (std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string_view name = std::string_view(word).substr(0, equals);
    const bool is_assignment = equals != kEnd && name.find(' ') == kEnd && is_secret_name(name);
    const bool is_value =
        std::exchange(is_next_secret, is_secret_flag(word)) && !word.starts_with("--");
    if (is_value || is_assignment) {
      const std::size_t start = is_value ? 0 : equals + 1;
      learn(std::string_view(word).substr(start));
      word.replace(start, kEnd, kPlaceholder);
    } else {
      mask_named_values(word, Language::kText);
    }
  }
}

void Mask::mask_named_values(std::string& text, Language language) {
  std::size_t after_string = text.size();  // Counted from the end, which masking does not move.
  for (std::size_t end = 0; end < text.size();) {
    const std::size_t begin = end;
    const bool is_in_string = text.size() - begin > after_string;
    if (language == Language::kCode && !is_in_string && is_quote(text[begin]))
      after_string = text.size() - end_of_literal(text, begin);
    while (end < text.size() && is_in_name(text[end])) ++end;
    const std::string_view name = std::string_view(text).substr(begin, end - begin);
    if (is_access_token(name)) learn(name);
    const std::size_t start = name.empty() ? kEnd : start_of_value(text, begin, end);
    end = std::max(end, begin + 1);
    if (start >= text.size()) continue;

    const bool is_in_query = begin > 0 && (text[begin - 1] == '?' || text[begin - 1] == '&');
    const bool is_secret = is_secret_name(name) || (is_in_query && is_signature(name));
    const bool is_literal = quote_of(text, start) != kEnd;
    if (language == Language::kCode) {
      // As in "host=db password=x", but for a template's field.
      const bool is_setting = is_in_string && start == end + 1 && text[end] == '=' &&
                              std::string_view("{%$<'\"").find(text[start]) == kEnd;
      // In "?token=" + name, the quote ends a string and starts none.
      const bool ends_string = is_in_string && text.size() - start == after_string + 1;
      if (!is_secret || ends_string || (!is_literal && !is_setting)) continue;
    } else if (!is_secret && !environment_.contains(name)) {
      continue;
    }

    const std::string value = text.substr(start, end_of_value(text, start) - start);
    const std::string_view inner = is_literal ? unquote(value) : value;
    if (value.empty() || value == "None" || value == "''" || value == "\"\"") continue;
    if (!is_secret && !is_from_environment(name, inner)) continue;
    if (is_secret && is_literal) learn(inner);
    // The lines of a source keep their numbers, and each says that it has lost something.
    const auto breaks = std::ranges::count(value, '\n');
    const std::string quote =
        is_literal ? std::string(breaks > 0 ? 3 : 1, text[quote_of(text, start)]) : "";
    std::string hidden = quote + std::string(kPlaceholder);
    for (auto left = breaks; left > 0; --left) hidden.append("\n").append(kPlaceholder);
    hidden += quote;
    text.replace(start, value.size(), hidden);
    end = start + hidden.size();
  }
  mask_url_passwords(text);
}

/// As in `postgres://user:password@host`.
void Mask::mask_url_passwords(std::string& text) {
  constexpr std::string_view kAfterScheme = "://";
  for (std::size_t at = text.find(kAfterScheme); at != kEnd; at = text.find(kAfterScheme, at)) {
    at += kAfterScheme.size();
    const std::string_view authority =
        std::string_view(text).substr(at, text.find_first_of("/ \t\n'\"", at) - at);
    const std::size_t colon = authority.find(':');
    const std::size_t end = std::min(authority.rfind('@'), authority.find(kEllipsis));
    if (end == kEnd || colon >= end || authority[colon + 1] == '{') continue;
    std::string password(authority.substr(colon + 1, end - colon - 1));
    learn(password);
    // urllib keeps a copy in lower case, as part of the host's name.
    for (char& each : password)
      each = static_cast<char>(std::tolower(static_cast<unsigned char>(each)));
    learn(password);
    text.replace(at + colon + 1, end - colon - 1, kPlaceholder);
  }
}

void Mask::learn(std::string_view secret) {
  if (secret.size() >= kShortestKnown && secret != kPlaceholder && secrets_.size() < kMostSecrets)
    secrets_.emplace(secret);
}

void Mask::remove_known(std::string& text, bool with_environment) const {
  if (text.size() < kShortestKnown) return;
  // Backwards, so that a secret comes before any that is only its start.
  for (auto each = secrets_.rbegin(); each != secrets_.rend(); ++each)
    replace_all(text, *each, kPlaceholder, false);
  if (!with_environment || text.find_first_of("'\"") == kEnd) return;
  for (const auto& [name, value] : environment_) {
    if (value.size() >= kShortestKnown) replace_all(text, value, "<$" + name + ">", true);
  }
}

/// `value` may be only the start of it.
bool Mask::is_from_environment(std::string_view name, std::string_view value) const {
  const auto [first, last] = environment_.equal_range(name);
  value = value.substr(0, std::min(value.find(kEllipsis), value.find('\\')));
  return !value.empty() &&
         std::any_of(first, last, [&](const auto& each) { return each.second.starts_with(value); });
}

}  // namespace dapdbg::recorder
