# Provides libbacktrace, which reads symbols and DWARF, as backtrace::backtrace.
#
# It has no releases, but comes with GCC: as an archive of its own on Debian and Ubuntu, and from
# GCC 14 on everywhere, with a prefix on its names, in the archive behind std::stacktrace.

include(CheckCXXSourceCompiles)

function(dapdbg_try_backtrace archive prefix)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${archive} OUTPUT_VARIABLE path
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(found OR NOT IS_ABSOLUTE "${path}")
    return()
  endif()
  string(MAKE_C_IDENTIFIER "DAPDBG_HAS_${archive}" is_usable)
  set(CMAKE_REQUIRED_LIBRARIES ${path})
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--no-undefined)
  set(function ${prefix}backtrace_pcinfo)
  check_cxx_source_compiles("extern \"C\" int ${function}(); int main() { return ${function}(); }"
                            ${is_usable})
  if(${is_usable})
    target_link_libraries(backtrace::backtrace INTERFACE ${path})
    target_compile_definitions(backtrace::backtrace INTERFACE DAPDBG_BACKTRACE_PREFIX="${prefix}")
    set(found TRUE PARENT_SCOPE)
  endif()
endfunction()

add_library(backtrace::backtrace INTERFACE IMPORTED)
set(found FALSE)
dapdbg_try_backtrace(libbacktrace.a "")
dapdbg_try_backtrace(libstdc++exp.a __glibcxx_)
if(NOT found)
  message(WARNING "This compiler has no libbacktrace, so native frames will have no file or line, "
                  "and only exported names. GCC 14 has it, and so do the wheels.")
endif()
