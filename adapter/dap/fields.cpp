#include "adapter/dap/fields.hpp"

#include <nlohmann/json.hpp>

#include "adapter/core/types.hpp"
#include "protocol/framing/text.hpp"

namespace dapdbg::dap {

Fields::Fields(const Json& object, std::string prefix)
    : object_(&object), prefix_(std::move(prefix)) {}

const Json* Fields::find(const char* name) const {
  const auto found = object_->find(name);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

const Json& Fields::require(const char* name) const {
  const Json* value = find(name);
  if (value == nullptr) throw core::Error("`" + prefix_ + name + "` is missing");
  return *value;
}

void Fields::reject(const char* name, const char* expected) const {
  throw core::Error("`" + prefix_ + name + "` must be " + expected);
}

std::string Fields::text(const char* name) const {
  const Json& value = require(name);
  if (!value.is_string()) reject(name, "a string");
  return value.get<std::string>();
}

std::string Fields::text(const char* name, const std::string& fallback) const {
  return has(name) ? text(name) : fallback;
}

int Fields::integer(const char* name) const {
  // Editors fill in ports and process ids as strings.
  const Json& value = require(name);
  const auto number = framing::parse_number<int>(
      value.is_number() ? value.dump() : (value.is_string() ? value.get<std::string>() : ""));
  if (!number) reject(name, "a whole number of 32 bits");
  return *number;
}

int Fields::integer(const char* name, int fallback) const {
  return has(name) ? integer(name) : fallback;
}

bool Fields::flag(const char* name, bool fallback) const {
  const Json* value = find(name);
  if (value != nullptr && !value->is_boolean()) reject(name, "true or false");
  return value != nullptr ? value->get<bool>() : fallback;
}

std::vector<std::string> Fields::texts(const char* name) const {
  const Json* value = find(name);
  if (value == nullptr) return {};
  if (value->is_string()) return {value->get<std::string>()};
  if (!value->is_array()) reject(name, "a list of strings");
  std::vector<std::string> items;
  for (const Json& item : *value) {
    if (!item.is_string() && !item.is_number()) reject(name, "a list of strings");
    items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  return items;
}

Fields Fields::object(const char* name) const {
  static const Json empty = Json::object();
  const Json* value = find(name);
  if (value != nullptr && !value->is_object()) reject(name, "an object");
  return Fields(value != nullptr ? *value : empty, prefix_ + name + ".");
}

std::vector<Fields> Fields::objects(const char* name) const {
  const Json* value = find(name);
  if (value == nullptr) return {};
  if (!value->is_array()) reject(name, "a list of objects");
  std::vector<Fields> items;
  for (const Json& item : *value) {
    if (!item.is_object()) reject(name, "a list of objects");
    items.emplace_back(item, prefix_ + name + "[" + std::to_string(items.size()) + "].");
  }
  return items;
}

}  // namespace dapdbg::dap
