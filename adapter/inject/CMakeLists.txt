add_library(dapdbg_inject STATIC
  address_space.cpp
  injected_script.cpp
  image.cpp
  inject.cpp
  procfs.cpp
  refusal.cpp
  remote_exec.cpp
  target.cpp)
target_link_libraries(dapdbg_inject PUBLIC dapdbg_os PRIVATE Threads::Threads)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(dapdbg_inject PRIVATE
    x86_64/borrowed_thread.cpp
    x86_64/payload.cpp
    x86_64/safe_point.cpp
    x86_64/signal_frame.cpp
    x86_64/start_thread.cpp
    x86_64/tracee.cpp)
else()
  target_sources(dapdbg_inject PRIVATE start_thread_unsupported.cpp)
endif()
