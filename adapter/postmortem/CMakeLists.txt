add_library(dapdbg_postmortem STATIC
            image.cpp
            lookup.cpp
            postmortem.cpp
            recorded_job.cpp
            recorded_process.cpp
            report.cpp
            report_json.cpp
            sources.cpp
            tensor.cpp
            value.cpp)
target_link_libraries(dapdbg_postmortem PUBLIC dapdbg_core dapdbg_protocol_recording)
