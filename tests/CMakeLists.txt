find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE kernlane_analysis kernlane_formats kernlane_render
                                         libkernlane SQLite::SQLite3 GTest::gtest_main)
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")

if(KERNLANE_CUDA_INCLUDE_DIR AND EXISTS "${KERNLANE_CUDA_INCLUDE_DIR}/nvtx3/nvToolsExtPayload.h" AND KERNLANE_CUPTI_13)
  add_subdirectory(standin)
  add_executable(nvtx-program programs/nvtx_program.cpp)
  target_link_libraries(nvtx-program PRIVATE cuda_headers)
  add_dependencies(nvtx-program cuda-examples)
  add_library(wrong-peer MODULE programs/wrong_peer.cpp)
else()
  message(STATUS "Left out: the recorder's test programs, which need the CUDA 13 toolkit")
endif()
