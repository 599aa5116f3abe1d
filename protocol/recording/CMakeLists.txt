add_library(dapdbg_protocol_recording STATIC arrays.cpp file.cpp json.cpp text.cpp zip.cpp)
target_link_libraries(dapdbg_protocol_recording PUBLIC dapdbg_framing nlohmann_json::nlohmann_json
                                                PRIVATE zlib::zlib)
