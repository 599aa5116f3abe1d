# Finds every dependency. scripts/setup-dist installs these same releases for the wheels.

if(NOT DAPDBG_PYTHONS)
  if(NOT Python_EXECUTABLE)
    find_program(Python_EXECUTABLE python3 REQUIRED)
  endif()
  set(DAPDBG_PYTHONS ${Python_EXECUTABLE})
endif()

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)

find_package(Threads REQUIRED)

dapdbg_library(asio 1.22
  TARGET asio::asio
  DEBIAN libasio-dev
  URL https://github.com/chriskohlhoff/asio/archive/asio-1-36-0.tar.gz
  SHA256 0310a76b27e1854f09f696b30de57dc490b5e1b17faed1eb8c9a2891f956e52b
  HEADERS asio-asio-1-36-0/asio/include)
dapdbg_library(CLI11 2
  TARGET CLI11::CLI11
  DEBIAN libcli11-dev
  URL https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz
  SHA256 46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da
  HEADERS CLI11-2.7.2/include)
dapdbg_library(nlohmann_json 3.10
  TARGET nlohmann_json::nlohmann_json
  DEBIAN nlohmann-json3-dev
  URL https://github.com/nlohmann/json/archive/v3.12.0.tar.gz
  SHA256 4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187
  HEADERS json-3.12.0/include)
dapdbg_library(spdlog 1.9
  TARGET spdlog::spdlog_header_only
  DEBIAN libspdlog-dev
  URL https://github.com/gabime/spdlog/archive/v1.17.0.tar.gz
  SHA256 d8862955c6d74e5846b3f580b1605d2428b11d97a410d86e2fb13e857cd3a744
  HEADERS spdlog-1.17.0/include)
dapdbg_library(zlib 1.2.11
  TARGET zlib::zlib
  DEBIAN zlib1g-dev
  URL https://github.com/madler/zlib/releases/download/v1.3.2/zlib-1.3.2.tar.gz
  SHA256 bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16
  HEADERS zlib-1.3.2
  SOURCES adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
if(TARGET fmt::fmt-header-only)
  # A packaged spdlog links to fmt's shared library, even in its header-only form.
  set_property(TARGET spdlog::spdlog_header_only
               PROPERTY INTERFACE_LINK_LIBRARIES fmt::fmt-header-only Threads::Threads)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/backtrace.cmake)

if(DAPDBG_TESTS)
  find_package(doctest QUIET)
  if(NOT doctest_FOUND)
    message(FATAL_ERROR "The tests need doctest, which `make setup` installs.")
  endif()
endif()

# One build serves several interpreters, so pybind11 must not look for one.
set(PYBIND11_NOPYTHON ON)
# pip's copy is on CMAKE_PREFIX_PATH only until the user sets that.
if(SKBUILD)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir OUTPUT_VARIABLE pybind11_hint
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(pybind11 3 CONFIG QUIET HINTS ${pybind11_hint})
if(NOT pybind11_FOUND)
  message(FATAL_ERROR "dapdbg needs pybind11 3. Install it and tell CMake where it is:\n"
                      "  pip install 'pybind11>=3'\n"
                      "  cmake -Dpybind11_DIR=$(python -m pybind11 --cmakedir) ...\n")
endif()
