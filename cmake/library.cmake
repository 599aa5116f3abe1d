# dapdbg_library(NAME VERSION TARGET target HEADERS folder [SOURCES file...] DEBIAN package URL url
#                SHA256 hash)
#
# Provides a library as `target`: the installed one, if it is VERSION or later, or else a pinned
# release. HEADERS is the include folder in the release's archive, whose own build files are never
# run. SOURCES are the files in that folder to compile, unless the library is header-only.

option(DAPDBG_DOWNLOAD "Download the libraries that are not installed" ${SKBUILD})
set(DAPDBG_ARCHIVES ${PROJECT_BINARY_DIR}/archives CACHE PATH
    "Where a library's release is looked for, as NAME.tar.gz, before it is downloaded")

function(dapdbg_library name version)
  cmake_parse_arguments(PARSE_ARGV 2 library "" "TARGET;HEADERS;DEBIAN;URL;SHA256" "SOURCES")
  find_package(${name} ${version} QUIET)
  if(${name}_FOUND)
    get_target_property(folders ${library_TARGET} INTERFACE_INCLUDE_DIRECTORIES)
    list(GET folders 0 folder)
    message(STATUS "Found ${name} ${${name}_VERSION} in ${folder}")
    return()
  endif()

  set(unpacked ${PROJECT_BINARY_DIR}/libraries/${library_SHA256})
  if(NOT EXISTS ${unpacked})
    set(archive ${DAPDBG_ARCHIVES}/${name}.tar.gz)
    dapdbg_get_archive(${archive} ${library_URL} ${library_SHA256})
    if(problem)
      # Not fatal, so that one run names every library that is missing.
      message(SEND_ERROR " dapdbg needs ${name} ${version} or later. It is not installed, and "
                         "${problem}.\n"
                         " Install it (Debian calls it ${library_DEBIAN}), or save\n"
                         "   ${library_URL}\n"
                         " as ${name}.tar.gz in a folder, and set "
                         "CMAKE_ARGS=-DDAPDBG_ARCHIVES=FOLDER.")
    else()
      file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${unpacked}.part
           PATTERNS ${library_HEADERS})
      file(RENAME ${unpacked}.part ${unpacked})
    endif()
  endif()
  add_library(${library_TARGET} INTERFACE IMPORTED)
  target_include_directories(${library_TARGET} INTERFACE ${unpacked}/${library_HEADERS})
  if(library_SOURCES AND EXISTS ${unpacked})
    list(TRANSFORM library_SOURCES PREPEND ${unpacked}/${library_HEADERS}/)
    add_library(${name}_release STATIC ${library_SOURCES})
    set_target_properties(${name}_release PROPERTIES UNITY_BUILD OFF COMPILE_OPTIONS -w)
    target_link_libraries(${library_TARGET} INTERFACE ${name}_release)
  endif()
endfunction()

# Sets `problem`, to nothing if `archive` is then there and has the hash.
function(dapdbg_get_archive archive url expected_hash)
  set(candidate ${archive})
  set(problem "")
  if(NOT EXISTS ${archive} AND NOT DAPDBG_DOWNLOAD)
    set(problem "DAPDBG_DOWNLOAD is off")
  elseif(NOT EXISTS ${archive})
    message(STATUS "Downloading ${url}")
    set(candidate ${archive}.part)
    file(DOWNLOAD ${url} ${candidate} STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    list(POP_FRONT status has_failed reason)
    if(has_failed)
      set(problem "the download failed: ${reason}")
    endif()
  endif()

  if(NOT problem)
    file(SHA256 ${candidate} hash)
    if(NOT hash STREQUAL expected_hash)
      set(problem "${candidate} has the SHA-256 ${hash}, not ${expected_hash}")
    elseif(NOT candidate STREQUAL archive)
      file(RENAME ${candidate} ${archive})
    endif()
  endif()
  set(problem "${problem}" PARENT_SCOPE)
endfunction()
