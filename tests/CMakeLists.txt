file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
# It must be the first to include doctest.
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(unit_tests PRIVATE doctest::doctest dapdbg_core dapdbg_launch
                                         dapdbg_protocol_pydevd dapdbg_protocol_recording
                                         dapdbg_runtime_engine)

add_subdirectory(fuzz)
target_link_libraries(unit_tests PRIVATE dapdbg_fuzz_parsers)

# What the debugged programs load with ctypes.
add_library(native SHARED programs/native.c)
set_target_properties(native PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(native PRIVATE Threads::Threads)

add_library(crashing SHARED programs/crashing.cpp)
set_target_properties(crashing PROPERTIES CXX_VISIBILITY_PRESET default UNITY_BUILD OFF)
target_compile_options(crashing PRIVATE -g -O1 -fno-omit-frame-pointer -fno-sanitize=all)
target_link_options(crashing PRIVATE -fno-sanitize=all)
add_dependencies(native crashing)

add_library(blank_reads SHARED programs/blank_reads.c)
set_target_properties(blank_reads PROPERTIES C_VISIBILITY_PRESET default)
add_dependencies(native blank_reads)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  foreach(name held_registers stalling_calloc)
    add_library(${name} SHARED programs/${name}.c)
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default)
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all)
    add_dependencies(native ${name})
  endforeach()
endif()
