add_library(dapdbg_pydevd STATIC
            breakpoints.cpp
            channel.cpp
            crash.cpp
            inspection.cpp
            session.cpp
            suspensions.cpp
            thread_list.cpp)
target_link_libraries(dapdbg_pydevd PUBLIC dapdbg_core dapdbg_os dapdbg_protocol_pydevd
                                    PRIVATE nlohmann_json::nlohmann_json)
