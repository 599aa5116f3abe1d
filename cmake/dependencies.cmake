# Finds every dependency, and reports all that are missing in one error.

if(NOT DAPDBG_PYTHONS)
  if(NOT Python_EXECUTABLE)
    find_program(Python_EXECUTABLE python3 REQUIRED)
  endif()
  set(DAPDBG_PYTHONS ${Python_EXECUTABLE})
endif()

set(apt_packages "")
set(conda_packages "")
macro(dapdbg_require name apt conda)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    string(APPEND apt_packages " ${apt}")
    string(APPEND conda_packages " ${conda}")
  endif()
endmacro()

# Debian 12 and Ubuntu 22.04 give the plain name to an older Boost.
set(boost_package libboost-dev)
execute_process(COMMAND apt-cache show libboost1.81-dev RESULT_VARIABLE no_versioned_boost
                OUTPUT_QUIET ERROR_QUIET)
if(NOT no_versioned_boost)
  set(boost_package libboost1.81-dev)
endif()

dapdbg_require(Boost ${boost_package} libboost-devel 1.81 CONFIG)
dapdbg_require(nlohmann_json nlohmann-json3-dev nlohmann_json 3.10)
dapdbg_require(spdlog libspdlog-dev spdlog)
dapdbg_require(CLI11 libcli11-dev cli11 2)
if(DAPDBG_TESTS)
  dapdbg_require(doctest doctest-dev doctest)
endif()
if(apt_packages)
  message(FATAL_ERROR "dapdbg cannot be built without some libraries. Install them with one of:\n"
                      "  sudo apt-get install${apt_packages}\n"
                      "  conda install -c conda-forge${conda_packages}\n")
endif()

find_package(Threads REQUIRED)

# One build serves several interpreters, so pybind11 must not look for one.
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 3 CONFIG QUIET)
if(NOT pybind11_FOUND)
  message(FATAL_ERROR "dapdbg needs pybind11 3. Install it and tell CMake where it is:\n"
                      "  pip install 'pybind11>=3'\n"
                      "  cmake -Dpybind11_DIR=$(python -m pybind11 --cmakedir) ...\n")
endif()
