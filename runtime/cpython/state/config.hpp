#pragma once

#include "runtime/cpython/capi/python.hpp"

#include <memory>

#include "protocol/link/config.hpp"

/// Makes the hooks follow the adapter's config. Functions need the GIL unless they say otherwise.
namespace dapdbg::cpython::config {

/// `listener` is called with each config, as a dict, once the hooks follow it.
void set_listener(Ref listener);

/// Follows the newest config, unless the hooks already do.
void apply_newest();

/// In a child that has just been forked: the config that its hooks follow. Null if it was forked
/// while one was half applied.
std::shared_ptr<const link::Config> inherited();
/// Tells the adapter that the newest is applied, if it says the same as `applied`. Any thread.
bool confirm_if_same(const link::Config& applied);

/// Whether the hooks follow the newest config, or never will again. Any thread.
bool is_current();

/// Sets `are_post_mortems_wanted`, and has the hooks follow.
void set_post_mortems(bool are_wanted);

/// Follows an empty config, which removes the hooks. The caller is `Exclusive`.
void clear();
/// The same, and no later config is applied.
void clear_for_good();
/// Whether `clear_for_good` has been called. Any thread.
bool is_final();

}  // namespace dapdbg::cpython::config
