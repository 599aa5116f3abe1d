#pragma once

#include "adapter/os/process.hpp"

/// A command, such as `torchrun` or a shell script, has no runtime by which to join. So just before
/// it is exec'd, its process announces it on the link, and leaves a small proxy behind. The proxy
/// keeps that connection open until the command ends, and sends it the adapter's signals. It works
/// alike in an editor's terminal and on another host, where the adapter is not the parent.
namespace dapdbg::launch {

/// Says that this process is about to become a command. Throws if the adapter does not take it.
void announce_command(const std::string& link_address, const std::string& name,
                      bool waits_for_client);

/// For an adapter that starts a command in another process: has this executable run first there,
/// with arguments for `run_announced`.
void announce_first(os::Command& command, bool waits_for_client);

/// If these arguments of ours came from `announce_first`, becomes their command.
void run_announced(const std::vector<std::string>& arguments);

}  // namespace dapdbg::launch
