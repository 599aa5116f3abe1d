# Each folder is a target, and links only to what it may depend on.

add_library(dapdbg_core STATIC
            core/breakpoints.cpp
            core/commands.cpp
            core/evaluate_all.cpp
            core/filters.cpp
            core/hit_condition.cpp
            core/inspection.cpp
            core/job.cpp
            core/path_map.cpp
            core/processes.cpp
            core/repeats.cpp
            core/replay.cpp
            core/stack_dump.cpp
            core/stops.cpp
            core/threads.cpp)
target_link_libraries(dapdbg_core PUBLIC dapdbg_protocol_link)

add_library(dapdbg_os STATIC
            os/descriptor.cpp
            os/log.cpp
            os/loop.cpp
            os/process.cpp
            os/sockets.cpp
            os/stream.cpp
            os/tcp_table.cpp)
target_link_libraries(dapdbg_os PUBLIC dapdbg_protocol_link
                                PRIVATE asio::asio spdlog::spdlog_header_only Threads::Threads)

add_subdirectory(recorder)

add_library(dapdbg_link STATIC link/hub.cpp link/trust.cpp)
target_link_libraries(dapdbg_link PUBLIC dapdbg_core dapdbg_os dapdbg_recorder)

add_subdirectory(inject)

add_library(dapdbg_launch STATIC
            launch/attach.cpp
            launch/child.cpp
            launch/command.cpp
            launch/env_file.cpp
            launch/program.cpp
            launch/running_job.cpp
            launch/shell_words.cpp
            launch/target.cpp)
target_link_libraries(dapdbg_launch PUBLIC dapdbg_os PRIVATE dapdbg_inject)

add_subdirectory(postmortem)

add_library(dapdbg_dap STATIC
            dap/attributes.cpp
            dap/channel.cpp
            dap/control.cpp
            dap/debuggee.cpp
            dap/environment.cpp
            dap/events.cpp
            dap/extensions.cpp
            dap/fields.cpp
            dap/handlers.cpp
            dap/lifecycle.cpp
            dap/local_clients.cpp
            dap/profile.cpp
            dap/request.cpp
            dap/serve_recording.cpp
            dap/session.cpp
            dap/set_breakpoints.cpp
            dap/snapshot.cpp
            dap/sources.cpp
            dap/stack.cpp
            dap/stack_dump.cpp
            dap/variables.cpp
            dap/whole_job.cpp)
target_link_libraries(dapdbg_dap PUBLIC dapdbg_launch dapdbg_link nlohmann_json::nlohmann_json
                                 PRIVATE dapdbg_postmortem)

add_subdirectory(pydevd)

add_executable(dapdbg-adapter
               cli/connection_acceptor.cpp
               cli/main.cpp
               cli/options.cpp
               cli/pycharm.cpp
               cli/record_flags.cpp
               cli/run_job.cpp
               cli/serve_clients.cpp
               cli/show.cpp
               cli/subcommands.cpp
               cli/terminal.cpp)
set_source_files_properties(cli/options.cpp PROPERTIES COMPILE_DEFINITIONS
                            DAPDBG_VERSION="${PROJECT_VERSION}")
target_link_libraries(dapdbg-adapter PRIVATE dapdbg_dap dapdbg_postmortem dapdbg_pydevd CLI11::CLI11)
set_target_properties(dapdbg-adapter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${DAPDBG_PACKAGE_DIR}/bin)
install(TARGETS dapdbg-adapter RUNTIME DESTINATION dapdbg/bin)
