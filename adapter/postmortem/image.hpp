#pragma once

#include "adapter/postmortem/tensor.hpp"

namespace dapdbg::postmortem {

/// The JSON that answers `dapdbg/image`, with the page of tiles from `first` on. It is what
/// render/image.py gives for a live value, which cannot serve here because it needs NumPy.
/// Throws `recording::Error` if the tensor is no image.
std::string image_of(const Tensor& tensor, std::string layout, std::int64_t first);

}  // namespace dapdbg::postmortem
