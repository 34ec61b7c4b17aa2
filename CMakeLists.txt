cmake_minimum_required(VERSION 3.22)
project(kernlane VERSION 0.1.0 LANGUAGES CXX)

option(KERNLANE_TESTS "Build the tests" OFF)
option(KERNLANE_WERROR "Treat warnings as errors" OFF)
set(KERNLANE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
add_subdirectory(examples)
add_subdirectory(packaging)
if(KERNLANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
