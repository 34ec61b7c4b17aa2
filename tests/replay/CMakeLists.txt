# Stand-ins for the driver and libcheckpoint, and a program that uses kernlane/replay.h with them.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/replay-standin")

add_library(replay-driver SHARED driver.cpp)
set_target_properties(replay-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_library(replay-checkpoint MODULE checkpoint.cpp)
set_target_properties(replay-checkpoint PROPERTIES OUTPUT_NAME checkpoint)
target_link_libraries(replay-checkpoint PRIVATE replay-driver)

add_executable(replay-program program.cpp)
set_target_properties(replay-program PROPERTIES CXX_STANDARD 17)
add_dependencies(replay-program replay-checkpoint)

foreach(target replay-driver replay-checkpoint replay-program)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${target} PRIVATE cuda_headers)
endforeach()
