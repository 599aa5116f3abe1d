file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE doctest::doctest dapdbg_core dapdbg_launch
                                         dapdbg_runtime_engine)

# What the debugged programs load with ctypes.
add_library(native SHARED programs/native.c)
set_target_properties(native PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(native PRIVATE Threads::Threads)
