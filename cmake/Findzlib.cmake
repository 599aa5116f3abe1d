# zlib's static archive. CMake's own module would take the shared library, which what is installed
# must not need.

find_path(zlib_INCLUDE_DIR zlib.h)
find_library(zlib_LIBRARY libz.a)
if(zlib_INCLUDE_DIR)
  file(STRINGS ${zlib_INCLUDE_DIR}/zlib.h line REGEX "^#define ZLIB_VERSION ")
  string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" zlib_VERSION "${line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(zlib REQUIRED_VARS zlib_LIBRARY zlib_INCLUDE_DIR
                                  VERSION_VAR zlib_VERSION)
if(zlib_FOUND)
  add_library(zlib::zlib INTERFACE IMPORTED)
  target_include_directories(zlib::zlib INTERFACE ${zlib_INCLUDE_DIR})
  target_link_libraries(zlib::zlib INTERFACE ${zlib_LIBRARY})
endif()
