add_library(dapdbg_framing STATIC framing/content_length.cpp framing/secrets.cpp framing/text.cpp)

add_library(dapdbg_protocol_link STATIC link/address.cpp link/codec.cpp link/journal.cpp)
target_link_libraries(dapdbg_protocol_link PUBLIC dapdbg_framing)

add_subdirectory(pydevd)
add_subdirectory(recording)
