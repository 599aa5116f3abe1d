# Apache ECharts, which draws the page of `dapdbg profile --html`. All else works without it.
# `cmake -DDAPDBG_ARCHIVES=FOLDER -DDAPDBG_DOWNLOAD=ON -P cmake/charts.cmake` only downloads it.

include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)

set(charts_url https://registry.npmjs.org/echarts/-/echarts-6.1.0.tgz)
set(charts_hash 681aff88cc1038c3fa941a3a53d1b177a52250b05335efc607d6105ae13be481)
set(charts_archive ${DAPDBG_ARCHIVES}/echarts.tar.gz)
dapdbg_get_archive(${charts_archive} ${charts_url} ${charts_hash})

if(problem AND CMAKE_SCRIPT_MODE_FILE)
  message(FATAL_ERROR "Cannot get ${charts_url}: ${problem}.")
elseif(problem)
  message(WARNING " A profile's page will have no charts, since ${problem}. For them, save\n"
                  "   ${charts_url}\n"
                  " as echarts.tar.gz in a folder, and set CMAKE_ARGS=-DDAPDBG_ARCHIVES=FOLDER.")
elseif(NOT CMAKE_SCRIPT_MODE_FILE)
  set(unpacked ${PROJECT_BINARY_DIR}/libraries/${charts_hash})
  set(members package/dist/echarts.min.js package/LICENSE package/NOTICE package/licenses)
  if(NOT EXISTS ${unpacked})
    file(ARCHIVE_EXTRACT INPUT ${charts_archive} DESTINATION ${unpacked} PATTERNS ${members})
  endif()
  list(TRANSFORM members PREPEND ${unpacked}/)
  file(COPY ${members} DESTINATION ${DAPDBG_PACKAGE_DIR}/echarts)
  install(DIRECTORY ${DAPDBG_PACKAGE_DIR}/echarts DESTINATION dapdbg)
endif()
