add_library(dapdbg_fuzz_parsers STATIC parsers.cpp recordings.cpp)
target_link_libraries(dapdbg_fuzz_parsers PUBLIC dapdbg_protocol_pydevd dapdbg_protocol_recording)

if(NOT DAPDBG_SANITIZERS MATCHES fuzzer)
  target_link_libraries(dapdbg_fuzz_parsers PUBLIC dapdbg_core dapdbg_launch dapdbg_postmortem)
  return()
endif()

file(GLOB readers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/adapter/postmortem/*.cpp)
list(FILTER readers EXCLUDE REGEX /postmortem.cpp$)

# These files, and not their libraries, which take minutes to instrument.
target_sources(dapdbg_fuzz_parsers PRIVATE ${PROJECT_SOURCE_DIR}/adapter/core/hit_condition.cpp
                                           ${PROJECT_SOURCE_DIR}/adapter/launch/env_file.cpp
                                           ${readers})
target_link_libraries(dapdbg_fuzz_parsers PUBLIC dapdbg_protocol_link)
add_library(dapdbg_fuzzer OBJECT fuzzer.cpp)
add_custom_target(fuzzers)
foreach(parser address env_file framing hit_condition link pydevd recording_json recording_zip)
  add_executable(fuzz_${parser})
  target_link_libraries(fuzz_${parser} PRIVATE dapdbg_fuzzer dapdbg_fuzz_parsers -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()
