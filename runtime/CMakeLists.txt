# What does not depend on the interpreter is built once. cpython/capi/python.hpp says why there are
# no exceptions.
add_library(dapdbg_runtime_os STATIC
            os/files.cpp
            os/keeper.cpp
            os/mailbox.cpp
            os/malloc_arena.cpp
            os/memory.cpp
            os/paths.cpp
            os/reserve.cpp
            os/shared_memory.cpp
            os/socket.cpp
            os/spare_stack.cpp
            os/tasks.cpp
            os/threads.cpp
            os/usage.cpp)
target_link_libraries(dapdbg_runtime_os PUBLIC dapdbg_protocol_link Threads::Threads ${CMAKE_DL_LIBS})

add_library(dapdbg_runtime_native STATIC
            native/emergency_heap.cpp
            native/fatal_signals.cpp
            native/libraries.cpp
            native/process_copy.cpp
            native/signals.cpp
            native/symbols.cpp
            native/thread_hold.cpp
            native/unwind.cpp)
target_link_libraries(dapdbg_runtime_native PUBLIC dapdbg_runtime_os PRIVATE backtrace::backtrace)
# See native/emergency_heap.hpp and native/symbols.cpp.
target_link_options(dapdbg_runtime_native INTERFACE
                    LINKER:--wrap=malloc,--wrap=realloc,--wrap=free,--wrap=dl_iterate_phdr)

add_library(dapdbg_runtime_engine STATIC
            engine/breakpoint_table.cpp
            engine/copies.cpp
            engine/journal.cpp
            engine/line_table.cpp
            engine/line_visits.cpp
            engine/pace.cpp
            engine/parking.cpp
            engine/source_files.cpp
            engine/splice.cpp
            engine/stage_tally.cpp)
target_link_libraries(dapdbg_runtime_engine PUBLIC dapdbg_runtime_os)

add_library(dapdbg_runtime_link STATIC link/connection.cpp)
target_link_libraries(dapdbg_runtime_link PUBLIC dapdbg_runtime_engine)

set(common_sources
    cpython/capi/bytecode.cpp
    cpython/capi/internals.c
    cpython/capi/python.cpp
    cpython/capi/recursion.cpp
    cpython/capi/threads.cpp
    cpython/state/code_info.cpp
    cpython/state/config.cpp
    cpython/state/exception_filters.cpp
    cpython/state/expression.cpp
    cpython/state/gil_tasks.cpp
    cpython/state/hook_state.cpp
    cpython/state/inert_value.cpp
    cpython/state/journal.cpp
    cpython/state/plan.cpp
    cpython/state/predicate.cpp
    cpython/state/sample_fields.cpp
    cpython/state/session.cpp
    cpython/state/stepping.cpp
    cpython/sampler/frame_filter.cpp
    cpython/sampler/layout_check.cpp
    cpython/sampler/mixed_stack.cpp
    cpython/sampler/peek.c
    cpython/sampler/peek_attribute.c
    cpython/sampler/peek_entry.c
    cpython/sampler/snapshot.cpp
    cpython/sampler/without_gil.cpp
    cpython/profiler/descriptions.cpp
    cpython/profiler/objects.cpp
    cpython/profiler/places.cpp
    cpython/profiler/profiler.cpp
    cpython/profiler/stack_reader.cpp
    cpython/profiler/thread_tally.cpp
    cpython/crash/crash.cpp
    cpython/crash/position.cpp
    cpython/crash/scene.cpp
    cpython/crash/values.cpp
    cpython/stops/answers.cpp
    cpython/stops/events.cpp
    cpython/stops/park.cpp
    cpython/stops/replay.cpp
    cpython/intercepts/bookmarks.cpp
    cpython/intercepts/call.cpp
    cpython/intercepts/deliveries.cpp
    cpython/intercepts/fetchers.cpp
    cpython/intercepts/intercept.cpp
    cpython/intercepts/journal_module.cpp
    cpython/intercepts/patches.cpp
    cpython/module/bindings.cpp
    cpython/module/blocking.cpp
    cpython/module/membership.cpp)
set(monitoring_sources cpython/hooks/monitoring/monitoring.cpp)
set(tracing_sources
    cpython/hooks/tracing/inlined_getitem.cpp
    cpython/hooks/tracing/instruction_set.cpp
    cpython/hooks/tracing/probes.cpp
    cpython/hooks/tracing/trace_slot.cpp
    cpython/hooks/tracing/tracing.cpp)
# pybind11 needs exceptions. The binding is mostly templates, and none of it is hot. Modules that name
# the same compiler share the first one's base type and tables, so PyTorch's objects would run on ours.
set_source_files_properties(cpython/module/bindings.cpp
                            PROPERTIES COMPILE_OPTIONS "-fexceptions;-Os"
                                       COMPILE_DEFINITIONS [[PYBIND11_COMPILER_TYPE="_dapdbg"]])

# Adds the target runtime_<abi>, such as runtime_311 or runtime_314t.
function(dapdbg_add_runtime python)
  execute_process(
    COMMAND ${python} -c "import sys, sysconfig as s; print(sys.implementation.name, \
sys.version_info[1], s.get_config_var('EXT_SUFFIX'), s.get_path('include'), sep=';', end='')"
    OUTPUT_VARIABLE facts COMMAND_ERROR_IS_FATAL ANY)
  list(POP_FRONT facts implementation minor suffix headers)
  if(NOT implementation STREQUAL "cpython" OR minor LESS 10 OR minor GREATER 15)
    message(FATAL_ERROR "${python} is not supported: dapdbg needs CPython 3.10 to 3.15.")
  endif()
  if(NOT EXISTS ${headers}/Python.h)
    message(FATAL_ERROR "${python} has no headers. Install them (Debian calls them python3-dev), "
                        "use a Python from conda or uv, or install a wheel: see docs/install.md.")
  endif()
  # An interpreter's headers serve for both of the processors that wheels are built for.
  string(REPLACE ${CMAKE_HOST_SYSTEM_PROCESSOR} ${CMAKE_SYSTEM_PROCESSOR} suffix ${suffix})
  string(REGEX MATCH "3[0-9]+[a-z]*" abi ${suffix})
  set(target runtime_${abi})
  if(TARGET ${target})
    return()
  endif()

  add_library(${target} MODULE ${common_sources})
  if(minor LESS 12)
    target_sources(${target} PRIVATE ${tracing_sources})
  else()
    target_sources(${target} PRIVATE ${monitoring_sources})
  endif()
  target_include_directories(${target} SYSTEM PRIVATE ${headers} ${headers}/internal/mimalloc)
  # Python's macros assert, and a checkout's path in `__FILE__` would defeat ccache.
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-plt
                                           -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  target_link_libraries(${target} PRIVATE dapdbg_runtime_link dapdbg_runtime_native pybind11::headers)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME _runtime SUFFIX ${suffix}
                                             LIBRARY_OUTPUT_DIRECTORY ${DAPDBG_PACKAGE_DIR})
  install(TARGETS ${target} LIBRARY DESTINATION dapdbg)
endfunction()

foreach(python IN LISTS DAPDBG_PYTHONS)
  dapdbg_add_runtime(${python})
endforeach()
