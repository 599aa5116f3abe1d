add_library(dapdbg_protocol_pydevd STATIC line.cpp quoting.cpp replies.cpp requests.cpp)
target_link_libraries(dapdbg_protocol_pydevd PUBLIC dapdbg_framing)
