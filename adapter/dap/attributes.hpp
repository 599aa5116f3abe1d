#pragma once

#include "adapter/core/job.hpp"
#include "adapter/dap/fields.hpp"
#include "adapter/launch/program.hpp"
#include "protocol/link/address.hpp"

/// The attributes of `launch` and `attach`. docs/compatibility.md lists them.
namespace dapdbg::dap {

enum class Console : std::uint8_t { kInternal, kIntegrated, kExternal };

/// One sentence for each thing that was asked for and will not happen.
using Warnings = std::vector<std::string>;

core::Settings read_settings(const Fields& attributes);
launch::Program read_program(const Fields& attributes, Warnings& warnings);
/// `recording`, from `cwd` if it is relative.
std::string read_recording_path(const Fields& attributes);
Console read_console(const Fields& attributes);
/// From an object with `host` and `port`.
link::HostPort read_address(const Fields& object);
/// `processId`: a number, or the digits that an editor's process picker fills in.
int read_process_id(const Fields& attributes);
Warnings unhonoured_attributes(const Fields& attributes);

}  // namespace dapdbg::dap
