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

# The clients that are written in Python are installed with the rest.
file(GLOB clients CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/clients/*/__init__.py)
foreach(client IN LISTS clients)
  cmake_path(GET client PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK ${folder} ${DAPDBG_PACKAGE_DIR}/${name} SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION dapdbg PATTERN __pycache__ EXCLUDE)
endforeach()

install(DIRECTORY ${python_source} DESTINATION . PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/runtime/python/dapdbg.pth DESTINATION .)

if(DAPDBG_NOTICES)
  install(DIRECTORY ${DAPDBG_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
