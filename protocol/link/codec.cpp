#include "protocol/link/codec.hpp"

#include <type_traits>
#include <utility>

namespace dapdbg::link {
namespace {

constexpr std::size_t kWordBytes = 4;

void put_word(std::string& out, std::size_t word) {
  for (int shift = 24; shift >= 0; shift -= 8) out.push_back(static_cast<char>(word >> shift));
}

template <typename T>
void put(std::string& out, const T& value) {
  if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
    out.push_back(static_cast<char>(value));
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    put_word(out, static_cast<std::uint32_t>(value));
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    put_word(out, static_cast<std::uint64_t>(value) >> 32U);
    put_word(out, static_cast<std::uint32_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    put_word(out, value.size());
    out += value;
  } else if constexpr (kIsA<T, std::vector>) {
    put_word(out, value.size());
    for (const auto& item : value) put(out, item);
  } else if constexpr (kIsA<T, std::optional>) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (kIsA<T, std::variant>) {
    out.push_back(static_cast<char>(value.index()));
    std::visit([&](const auto& held) { put(out, held); }, value);
  } else {
    std::apply([&](const auto&... field) { (put(out, field), ...); }, value.fields());
  }
}

template <typename Message>
std::string frame(const Message& message) {
  std::string out(kWordBytes, '\0');
  put(out, message);
  std::string length;
  put_word(length, out.size() - kWordBytes);
  return out.replace(0, kWordBytes, length);
}

/// Reads values off the front of one frame. After the first failure every read gives nothing.
class Parser {
 public:
  explicit Parser(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool succeeded() const { return !failed_ && rest_.empty(); }

  std::uint32_t number(std::size_t bytes) {
    std::uint32_t value = 0;
    for (const char byte : take(bytes)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }

  template <typename T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = tag(2) != 0;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(tag(static_cast<std::size_t>(T::kLast) + 1));
    } else if constexpr (std::is_same_v<T, std::int32_t>) {
      value = static_cast<std::int32_t>(number(kWordBytes));
    } else if constexpr (std::is_same_v<T, std::int64_t>) {
      const std::uint64_t high = number(kWordBytes);
      value = static_cast<std::int64_t>(high << 32U | number(kWordBytes));
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take(number(kWordBytes));
    } else if constexpr (kIsA<T, std::vector>) {
      get_list(value);
    } else if constexpr (kIsA<T, std::optional>) {
      if (tag(2) != 0) get(value.emplace());
    } else if constexpr (kIsA<T, std::variant>) {
      get_variant(value, std::make_index_sequence<std::variant_size_v<T>>{});
    } else {
      std::apply([&](auto&... field) { (get(field), ...); }, value.fields());
    }
  }

 private:
  std::string_view take(std::size_t bytes) {
    failed_ = failed_ || bytes > rest_.size();
    if (failed_) return {};
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  std::size_t tag(std::size_t choices) {
    const std::size_t value = number(1);
    failed_ = failed_ || value >= choices;
    return failed_ ? 0 : value;
  }

  template <typename Item>
  void get_list(std::vector<Item>& items) {
    failed_ = ++nesting_ > kMaxNesting || failed_;
    // The list grows as items arrive, so a false count cannot claim memory.
    for (std::uint32_t left = number(kWordBytes); left > 0 && !failed_; --left) {
      get(items.emplace_back());
    }
    --nesting_;
  }

  template <typename Variant, std::size_t... Index>
  void get_variant(Variant& value, std::index_sequence<Index...> /*indices*/) {
    const std::size_t index = tag(sizeof...(Index));
    ((index == Index ? get(value.template emplace<Index>()) : void()), ...);
  }

  std::string_view rest_;
  int nesting_ = 0;
  bool failed_ = false;
};

}  // namespace

std::string encode(const ToAdapter& message) { return frame(message); }
std::string encode(const ToRuntime& message) { return frame(message); }

template <typename Message>
void Decoder<Message>::feed(std::string_view bytes) {
  if (broken_) return;
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  buffer_.append(bytes);
}

template <typename Message>
std::optional<Message> Decoder<Message>::next() {
  const std::string_view rest = std::string_view(buffer_).substr(consumed_);
  if (broken_ || rest.size() < kWordBytes) return std::nullopt;
  const std::size_t length = Parser(rest).number(kWordBytes);
  broken_ = length > limit_;
  if (broken_ || rest.size() - kWordBytes < length) return std::nullopt;

  Parser parser(rest.substr(kWordBytes, length));
  consumed_ += kWordBytes + length;
  Message message;
  parser.get(message);
  broken_ = !parser.succeeded();
  if (broken_) return std::nullopt;
  return message;
}

template class Decoder<ToAdapter>;
template class Decoder<ToRuntime>;

}  // namespace dapdbg::link
