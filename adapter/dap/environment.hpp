#pragma once

#include "adapter/dap/attributes.hpp"

namespace dapdbg::dap {

/// The environment of a launched program: the adapter's own, then `envFile`, then `env`.
os::Environment read_environment(const Fields& attributes, Warnings& warnings);

}  // namespace dapdbg::dap
