add_library(dapdbg_recorder STATIC
            assemble.cpp
            bookmarks.cpp
            capture.cpp
            collector.cpp
            hold.cpp
            host.cpp
            ledger.cpp
            mask.cpp
            members.cpp
            output.cpp
            overview.cpp
            recorder.cpp
            report.cpp
            snapshot.cpp
            stalls.cpp)
target_link_libraries(dapdbg_recorder PUBLIC dapdbg_core dapdbg_os dapdbg_protocol_recording
                                      PRIVATE Threads::Threads)
