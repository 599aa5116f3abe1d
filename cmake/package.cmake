# Puts the Python package together: by symbolic links in the build folder, by copies in a wheel.

set(python_source ${PROJECT_SOURCE_DIR}/runtime/python/dapdbg)
file(GLOB entries CONFIGURE_DEPENDS ${python_source}/*)
list(FILTER entries EXCLUDE REGEX __pycache__)

file(MAKE_DIRECTORY ${DAPDBG_PACKAGE_DIR})
file(GLOB earlier ${DAPDBG_PACKAGE_DIR}/*)
foreach(link IN LISTS earlier)
  if(NOT EXISTS ${link})  # Its source was moved or removed.
    file(REMOVE ${link})
  endif()
endforeach()
foreach(entry IN LISTS entries)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${DAPDBG_PACKAGE_DIR}/${name} SYMBOLIC)
endforeach()

# The terminal debugger is an ordinary client, but is installed with the rest.
set(terminal_source ${PROJECT_SOURCE_DIR}/clients/terminal)
file(CREATE_LINK ${terminal_source} ${DAPDBG_PACKAGE_DIR}/terminal SYMBOLIC)

install(DIRECTORY ${terminal_source} DESTINATION dapdbg PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${python_source} DESTINATION . PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/runtime/python/dapdbg.pth DESTINATION .)

if(DAPDBG_NOTICES)
  install(DIRECTORY ${DAPDBG_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
