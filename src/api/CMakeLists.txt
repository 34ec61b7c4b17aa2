# The public library. The decoder is compiled into it again, so that the program's own layers need
# not be position-independent, and the library needs nothing but the C++ runtime.
set(decoder_sources counter_directory.cpp decoder.cpp framer.cpp messages.cpp metadata.cpp)
list(TRANSFORM decoder_sources PREPEND ../formats/armnn/)
file(GLOB api_sources CONFIGURE_DEPENDS *.cpp)
add_library(libkernlane SHARED ${api_sources} ${decoder_sources})
target_include_directories(libkernlane PUBLIC "${PROJECT_SOURCE_DIR}/include" PRIVATE ..)
target_link_libraries(libkernlane PRIVATE tsl::robin_map)
target_compile_options(libkernlane PRIVATE -fno-semantic-interposition)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(libkernlane PRIVATE "LINKER:--version-script=${exports}")
# Releases only add to the library, so its SONAME stays.
set_target_properties(libkernlane PROPERTIES
  OUTPUT_NAME kernlane VERSION "${PROJECT_VERSION}" SOVERSION 0 VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS libkernlane)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/kernlane" TYPE INCLUDE)
