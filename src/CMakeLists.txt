# One library a folder, linked so that a layer can reach only those below it.
function(kernlane_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_library(kernlane_${name} STATIC ${sources})
  target_include_directories(kernlane_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
  # They go into the shared library too. Hidden, their calls cost no more than in a program.
  set_target_properties(kernlane_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(kernlane_${name} ${ARGN})
endfunction()

kernlane_layer(base PUBLIC fmt::fmt tsl::robin_map Threads::Threads
               PRIVATE PkgConfig::isal "${IBERTY_LIBRARY}")
kernlane_layer(model PUBLIC kernlane_base)
kernlane_layer(formats PUBLIC kernlane_model PRIVATE SQLite::SQLite3 simdjson::simdjson PkgConfig::zstd PkgConfig::isal)
target_include_directories(kernlane_formats SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}")
kernlane_layer(result PUBLIC kernlane_base)
kernlane_layer(analysis PUBLIC kernlane_model kernlane_result PRIVATE PkgConfig::re2)
kernlane_layer(render PUBLIC kernlane_result)
kernlane_layer(nvprof PUBLIC kernlane_model PRIVATE PkgConfig::re2)
kernlane_layer(sql PUBLIC kernlane_model kernlane_result PRIVATE SQLite::SQLite3 PkgConfig::re2)

add_subdirectory(api)
add_subdirectory(record)

file(GLOB id_lists CONFIGURE_DEPENDS model/ids/*.tsv)
foreach(id_list IN LISTS id_lists)
  get_filename_component(list_name "${id_list}" NAME_WE)
  file(READ "${id_list}" lines)
  file(CONFIGURE OUTPUT "ids/${list_name}.inc" CONTENT "R\"(@lines@)\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${id_list}")
endforeach()
target_include_directories(kernlane_model PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/ids")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kernlane ${cli_sources})
target_link_libraries(kernlane PRIVATE kernlane_analysis kernlane_launcher kernlane_nvprof kernlane_render kernlane_sql CLI11::CLI11)
add_dependencies(kernlane kernlane-inject)
target_compile_definitions(kernlane PRIVATE KERNLANE_VERSION="${PROJECT_VERSION}")
install(TARGETS kernlane)
