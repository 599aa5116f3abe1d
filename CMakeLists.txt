cmake_minimum_required(VERSION 3.22)
file(STRINGS runtime/python/dapdbg/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(dapdbg VERSION ${version} LANGUAGES C CXX)

set(DAPDBG_PYTHONS "" CACHE STRING "The interpreters to build a runtime for (default: python3)")
set(DAPDBG_SANITIZERS "" CACHE STRING "The value of -fsanitize=, if any")
set(DAPDBG_NOTICES "" CACHE PATH "The licenses of the libraries linked in, for a wheel to carry")
option(DAPDBG_TESTS "Build the unit tests and the tests' native helpers" OFF)

# The importable package is put together here, so that the build folder is as good as an install.
set(DAPDBG_PACKAGE_DIR ${PROJECT_BINARY_DIR}/python/dapdbg)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(protocol)
add_subdirectory(adapter)
add_subdirectory(runtime)
include(cmake/package.cmake)
include(cmake/charts.cmake)
if(DAPDBG_TESTS)
  add_subdirectory(tests)
endif()
