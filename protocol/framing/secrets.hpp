#pragma once

#include <string_view>

namespace dapdbg::framing {

/// Whether a variable, key or flag with this name is likely to hold a secret, as `HF_TOKEN`,
/// `apiKey` and `--db-password` are. A language model's `tokens` or `eos_token` is none.
bool is_secret_name(std::string_view name);

}  // namespace dapdbg::framing
