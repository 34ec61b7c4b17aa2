# The viewer's page is bundled at build time, and its files become functions of the program.
set(KERNLANE_WEB "${PROJECT_SOURCE_DIR}/web/src")
set(KERNLANE_BUNDLE "${PROJECT_BINARY_DIR}/web")

# Makes main.js and main.css in KERNLANE_BUNDLE, for targets of the calling folder.
function(kernlane_bundle_page)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${KERNLANE_WEB}/*.ts" "${KERNLANE_WEB}/*.css")
  add_custom_command(
    OUTPUT "${KERNLANE_BUNDLE}/main.js" "${KERNLANE_BUNDLE}/main.css"
    COMMAND "${ESBUILD}" "${KERNLANE_WEB}/main.ts" --bundle --minify --target=es2020
            --log-level=warning "--outdir=${KERNLANE_BUNDLE}"
    DEPENDS ${sources}
    COMMENT "Bundling the viewer's page" VERBATIM)
endfunction()

# Defines `std::string_view kernlane::FUNCTION()` in TARGET, to return the text of FILE.
function(kernlane_embed target function file)
  set(script "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
  set(source "${KERNLANE_BUNDLE}/${function}.cpp")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${file}" "-DOUTPUT=${source}" "-DFUNCTION=${function}" -P "${script}"
    DEPENDS "${file}" "${script}" VERBATIM)
  # A library of its own keeps the generated file from the linter.
  if(NOT TARGET ${target}_texts)
    add_library(${target}_texts STATIC)
    set_target_properties(${target}_texts PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_compile_options(${target}_texts PRIVATE ${KERNLANE_COMMON_FLAGS} -Wno-overlength-strings)
    target_link_libraries(${target} PRIVATE ${target}_texts)
  endif()
  target_sources(${target}_texts PRIVATE "${source}")
endfunction()
