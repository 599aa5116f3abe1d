#include "adapter/postmortem/lookup.hpp"

#include <algorithm>
#include <set>

#include "adapter/postmortem/recorded_job.hpp"
#include "protocol/framing/text.hpp"
#include "protocol/recording/limits.hpp"

namespace dapdbg::postmortem {
namespace {

using Variables = std::span<const recording::Variable>;

/// It also bounds the recursion through subscripts.
constexpr std::size_t kMostExpressionBytes = 1000;

bool is_digit(char each) { return each >= '0' && each <= '9'; }

bool is_in_name(char each) {
  const char lower = static_cast<char>(each | 0x20);
  return (lower >= 'a' && lower <= 'z') || is_digit(each) || each == '_' || (each & 0x80) != 0;
}

/// Empty if the text starts with no name.
std::string_view leading_name(std::string_view text) {
  if (!text.empty() && is_digit(text.front())) return "";
  return {text.begin(), std::ranges::find_if_not(text, is_in_name)};
}

/// The length of the string literal that starts the text, or of the text if it never ends.
std::size_t literal_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != text.front()) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

/// One spelling for `d["x"]` and `d[ 'x' ]`: the quotes of `repr`, and no needless blanks.
std::string normalized(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char each = text.front();
    const bool is_quote = each == '"' || each == '\'';
    std::string token(text.substr(0, is_quote ? literal_length(text) : 1));
    text.remove_prefix(token.size());
    if (each == '"' && token.size() > 1 && token.ends_with('"') &&
        token.find('\'') == std::string::npos) {
      token.front() = token.back() = '\'';
    }
    const bool parts_words =
        !result.empty() && is_in_name(result.back()) && !text.empty() && is_in_name(text.front());
    if (!framing::trim(token).empty() || parts_words) result += token;
  }
  return result;
}

/// Where one of `wanted` first stands outside any bracket or string, or npos.
std::size_t find_outside(std::string_view text, std::string_view wanted) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    if (depth == 0 && wanted.find(each) != std::string_view::npos) return at;
    if (each == '"' || each == '\'') at += literal_length(text.substr(at)) - 1;
    if (each == '(' || each == '[') ++depth;
    if (each == ')' || each == ']') --depth;
  }
  return std::string_view::npos;
}

/// A row such as "functions" or "other attributes", whose children belong to its parent.
bool is_folder(const recording::Variable& row) { return row.type.empty() && !row.masked; }

template <typename Test>
const recording::Variable* find_member(Variables members, const Test& test) {
  if (const auto found = std::ranges::find_if(members, test); found != members.end())
    return &*found;
  for (const recording::Variable& each : members) {
    if (!is_folder(each)) continue;
    if (const auto* found = find_member(each.children, test)) return found;
  }
  return nullptr;
}

/// A row may have an expression that is no plain path, such as `[*members][0]`.
const recording::Variable* find_expression(Variables variables, std::string_view expression) {
  for (const recording::Variable& each : variables) {
    if (each.expression == expression) return &each;
    if (const auto* found = find_expression(each.children, expression)) return found;
  }
  return nullptr;
}

void add_names(Variables members, std::set<std::string_view>& names) {
  for (const recording::Variable& each : members) {
    if (is_folder(each)) {
      add_names(each.children, names);
    } else if (leading_name(each.name) == each.name) {
      names.insert(each.name);
    }
  }
}

bool is_mapping(const Value& value) {
  const std::size_t bracket = value.text.find_first_of("[{");
  return bracket != std::string::npos && value.text[bracket] == '{';
}

recording::Error not_a_path() {
  return recording::Error(
      "a recording runs no code. It has only names, attributes and items, such as `batch[\"x\"]`");
}

recording::Error not_recorded(const Value& owner, const std::string& step) {
  const std::string& name = owner.expression.empty() ? owner.name : owner.expression;
  return recording::Error("`" + name + step + "` is not in the recording" +
                          (owner.masked
                               ? ": `" + name + "` was masked, since its name suggests a secret"
                           : owner.truncated ? ", which has only part of `" + name + "`"
                                             : ""));
}

}  // namespace

std::vector<Value> Lookup::scopes() const {
  std::vector<Value> values;
  if (frame_ == nullptr) return values;
  for (const recording::Scope* scope : scopes_of(*frame_, thread_)) {
    values.push_back(Value::group(scope->variables, scope->truncated));
  }
  return values;
}

Value Lookup::find(std::string_view expression) const {
  if (expression.size() > kMostExpressionBytes) throw not_a_path();
  try {
    return follow(normalized(expression));
  } catch (const recording::Error&) {
    for (const Value& scope : scopes()) {
      const auto* found =
          expression.empty() ? nullptr : find_expression(scope.children, expression);
      if (found != nullptr) return Value::of(*found, recording_);
    }
    throw;
  }
}

Value Lookup::follow(std::string_view path) const {
  const auto take_name = [&path] {
    const std::string_view name = leading_name(path);
    path.remove_prefix(name.size());
    if (name.empty() || path.find_first_not_of(".[") == 0) throw not_a_path();
    return name;
  };
  const auto take_bracketed = [&path](std::string_view closer) {
    const std::size_t end = find_outside(path.substr(1), closer);
    if (end == std::string_view::npos) throw not_a_path();
    const std::string_view inside = path.substr(1, end);
    path.remove_prefix(end + 2);
    return inside;
  };
  Value value = path.starts_with('(') ? follow(take_bracketed(")")) : variable(take_name());
  while (!path.empty()) {
    if (path.starts_with('[')) {
      value = item(value, take_bracketed("]"));
    } else if (path.starts_with('.')) {
      path.remove_prefix(1);
      value = attribute(value, take_name());
    } else {
      throw not_a_path();
    }
  }
  return value;
}

Value Lookup::variable(std::string_view name) const {
  const auto has_name = [&](const recording::Variable& each) { return each.name == name; };
  const std::vector<Value> all = scopes();
  for (const Value& scope : all) {
    if (const auto* found = find_member(scope.children, has_name)) {
      Value value = Value::of(*found, recording_);
      if (value.expression.empty()) value.expression = name;
      return value;
    }
  }
  if ((name == "pipeline" || name == "__pipeline__") && !thread_.pipeline.empty()) {
    std::string text;
    for (const recording::Variable& row : thread_.pipeline) {
      text += (text.empty() ? "Pipeline(" : ", ") + row.name + "=" + row.value;
    }
    return {.text = text + ")",
            .type = "Pipeline",
            .expression = std::string(name),
            .children = thread_.pipeline};
  }
  throw recording::Error("`" + std::string(name) + "` is not in the recording" +
                         (all.empty() ? ", which has no variables for this frame" : ""));
}

Value Lookup::attribute(const Value& owner, std::string_view name) const {
  const auto* found = find_member(owner.children, [&](const auto& it) { return it.name == name; });
  if (found != nullptr) return Value::of(*found, recording_);
  if (name == "shape" && !owner.shape.empty()) return {.text = owner.shape, .type = "tuple"};
  if (name == "dtype" && owner.tensor)
    return {.text = owner.tensor->whole().dtype, .type = "dtype"};
  throw not_recorded(owner, "." + std::string(name));
}

/// A subscript may itself be a path, as in `paths[index]`.
std::string Lookup::key_for(std::string_view subscript) const {
  const std::string_view name = leading_name(subscript);
  const bool is_literal = name.empty() || name == "None" || name == "True" || name == "False" ||
                          subscript.substr(name.size()).starts_with('\'');
  return is_literal ? std::string(subscript) : normalized(follow(subscript).text);
}

Value Lookup::item(const Value& owner, std::string_view subscript) const {
  if (subscript.empty() || find_outside(subscript, ":+*/") != std::string_view::npos) {
    throw not_a_path();
  }
  const std::size_t comma = find_outside(subscript, ",");
  if (comma != std::string_view::npos && owner.tensor) {
    return item(item(owner, subscript.substr(0, comma)), subscript.substr(comma + 1));
  }
  std::string key =
      comma == std::string_view::npos ? key_for(subscript) : "(" + std::string(subscript) + ")";
  if (auto index = framing::parse_number<std::int64_t>(key); index && !is_mapping(owner)) {
    const std::int64_t length = std::max(owner.row_count(), owner.length);
    if (*index < 0) *index += length;
    if (*index >= 0 && *index < owner.row_count()) return owner.row(*index);
    if (length > 0 && (*index < 0 || *index >= length)) {
      throw recording::Error("index " + key + " is out of range: there are " +
                             std::to_string(length) + " items");
    }
    key = std::to_string(*index);
  }
  const auto found = std::ranges::find_if(
      owner.children, [&](const auto& each) { return normalized(each.name) == key; });
  if (found == owner.children.end()) throw not_recorded(owner, "[" + key + "]");
  return Value::of(*found, recording_);
}

std::vector<link::Completion> Lookup::complete(std::string_view text) const {
  const auto is_in_path = [](char each) {
    return is_in_name(each) || std::string_view(".[]'\"").find(each) != std::string_view::npos;
  };
  const std::string_view start(std::find_if_not(text.rbegin(), text.rend(), is_in_name).base(),
                               text.end());
  text.remove_suffix(start.size());
  std::set<std::string_view> names;
  const bool is_attribute = text.ends_with('.');
  if (is_attribute) {
    try {
      const auto path = std::find_if_not(text.rbegin(), text.rend(), is_in_path).base();
      add_names(find({path, text.end() - 1}).children, names);
    } catch (const recording::Error&) {
      return {};
    }
  } else {
    for (const Value& scope : scopes()) add_names(scope.children, names);
    if (!thread_.pipeline.empty()) names.insert("pipeline");
  }
  std::vector<link::Completion> completions;
  for (const std::string_view name : names) {
    if (!name.starts_with(start)) continue;
    completions.push_back(
        {std::string(name), is_attribute ? "property" : "variable", std::string(start)});
  }
  return completions;
}

}  // namespace dapdbg::postmortem
