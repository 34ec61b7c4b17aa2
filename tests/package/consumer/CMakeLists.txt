# An outside project. The sources of examples/library are copied beside this file.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

function(read_settings into)
  get_directory_property(options COMPILE_OPTIONS)
  get_directory_property(definitions COMPILE_DEFINITIONS)
  set(settings "${options} ${definitions}")
  foreach(name IN ITEMS BUILD_TYPE CXX_FLAGS CXX_STANDARD CXX_COMPILER_LAUNCHER
                        RUNTIME_OUTPUT_DIRECTORY LIBRARY_OUTPUT_DIRECTORY POSITION_INDEPENDENT_CODE)
    string(APPEND settings " ${name}=${CMAKE_${name}}")
  endforeach()
  set(${into} "${settings}" PARENT_SCOPE)
endfunction()

read_settings(before)
if(KERNLANE_URL)
  include(FetchContent)
  FetchContent_Declare(kernlane GIT_REPOSITORY "${KERNLANE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(kernlane)
else()
  find_package(kernlane 0.1 REQUIRED)
endif()
read_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "kernlane changed '${before}' to '${after}'")
endif()

foreach(program IN ITEMS top_kernels write_profile)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE kernlane::kernlane)
endforeach()

# The example's kernel runs from 8000 to 9000, and is then made 500 longer.
add_custom_target(check VERBATIM
  COMMAND write_profile written.nvvp
  COMMAND top_kernels written.nvvp > printed
  COMMAND grep -x "saxpy: 1500 ns" printed)
