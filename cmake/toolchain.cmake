if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "dapdbg runs on Linux only.")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}, and dapdbg needs "
                      "11 or later. Name a newer one in CC and CXX, or install a wheel: see "
                      "docs/install.md.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's compile time goes on the same few headers, so a target's files are compiled as
# one. Their anonymous namespaces must therefore not repeat a name.
option(CMAKE_UNITY_BUILD "Compile each target's files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(DAPDBG_CCACHE ccache)
if(DAPDBG_CCACHE)
  # With relative paths, every checkout and every wheel build shares the cache.
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${DAPDBG_CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections
                    -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

if(DAPDBG_SANITIZERS)
  add_compile_options(-fsanitize=${DAPDBG_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DAPDBG_SANITIZERS})
else()
  # What is installed then needs no library but the C runtime. Red Hat packages the archive apart
  # from the compiler. libgcc stays shared: glibc unwinds an exiting thread with that copy, and a
  # second one aborts when it is handed the first one's frames.
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ DAPDBG_HAS_STATIC_LIBSTDCXX)
  if(DAPDBG_HAS_STATIC_LIBSTDCXX)
    add_link_options(-static-libstdc++)
  endif()
endif()
