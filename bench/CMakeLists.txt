add_executable(armnn-stream armnn_stream.cpp ../tests/unit/armnn_encoder.cpp)
target_include_directories(armnn-stream PRIVATE ../tests/unit)
target_link_libraries(armnn-stream PRIVATE kernlane_formats libkernlane)

add_executable(bulk-insert bulk_insert.cpp)
target_link_libraries(bulk-insert PRIVATE kernlane::kernlane SQLite::SQLite3)

add_executable(decode-all decode_all.cpp)
target_link_libraries(decode-all PRIVATE kernlane_formats)

add_executable(long-run long_run.cpp)
target_link_libraries(long-run PRIVATE kernlane_formats)

add_custom_target(bench-programs)
if(TARGET cuda_headers AND KERNLANE_CUPTI_INCLUDE_DIR)
  add_executable(nvtx-cost nvtx_cost.cpp)
  add_library(discarding-client MODULE discarding_client.cpp)
  set_target_properties(discarding-client PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  target_link_libraries(nvtx-cost PRIVATE cuda_headers)
  target_link_libraries(discarding-client PRIVATE cuda_headers)
  add_dependencies(bench-programs nvtx-cost discarding-client)
endif()
