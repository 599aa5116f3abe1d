# Asio comes with no CMake package.

find_path(asio_INCLUDE_DIR asio/io_context.hpp)
if(asio_INCLUDE_DIR)
  file(STRINGS ${asio_INCLUDE_DIR}/asio/version.hpp line REGEX "^#define ASIO_VERSION ")
  string(REGEX MATCH "[0-9]+\\.[0-9.]+" asio_VERSION "${line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(asio REQUIRED_VARS asio_INCLUDE_DIR VERSION_VAR asio_VERSION)
if(asio_FOUND)
  add_library(asio::asio INTERFACE IMPORTED)
  target_include_directories(asio::asio INTERFACE ${asio_INCLUDE_DIR})
endif()
