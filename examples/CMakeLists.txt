add_executable(synthetic-profile synthetic_profile.cpp)
target_link_libraries(synthetic-profile PRIVATE kernlane_formats)

add_executable(timeline-example timeline_example.c)
target_link_libraries(timeline-example PRIVATE libkernlane)
set_target_properties(timeline-example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

foreach(name IN ITEMS top_kernels write_profile)
  string(REPLACE "_" "-" program ${name})
  add_executable(${program} library/${name}.cpp)
  target_link_libraries(${program} PRIVATE kernlane::kernlane)
endforeach()

# What can be built and run on any machine.
add_custom_target(cpu-examples DEPENDS synthetic-profile)
if(TARGET cuda_headers)
  add_executable(nvtx-example nvtx_example.cpp)
  target_link_libraries(nvtx-example PRIVATE cuda_headers)
  add_dependencies(cpu-examples nvtx-example)
else()
  message(STATUS "Left out: the NVTX example, which needs the CUDA toolkit's headers")
endif()
if(TARGET armnn_runtime)
  add_executable(armnn-example armnn_example.cpp)
  target_link_libraries(armnn-example PRIVATE armnn_runtime)
  add_dependencies(cpu-examples armnn-example)
else()
  message(STATUS "Left out: the Arm NN example, which needs Arm NN and its CpuRef backend")
endif()

# Called directly, since CMake's own CUDA support would slow every configuration down.
add_custom_target(cuda-examples)
# One architecture compiles fastest, and the driver translates its PTX for any later GPU.
set(KERNLANE_CUDA_ARCH sm_75 CACHE STRING "nvcc's -arch for the CUDA examples")
if(KERNLANE_NVCC AND TARGET cuda_headers AND NOT KERNLANE_SANITIZE)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/examples/cuda")
  foreach(source IN LISTS cuda_sources)
    get_filename_component(name "${source}" NAME_WE)
    set(program "${PROJECT_BINARY_DIR}/examples/cuda/${name}")
    add_custom_command(
      OUTPUT "${program}" DEPENDS "${source}" cuda/example.cuh ../include/kernlane/replay.h
      COMMENT "Building CUDA example ${name}"
      COMMAND "${KERNLANE_NVCC}" -std=c++17 -O2 -g -lineinfo -arch=${KERNLANE_CUDA_ARCH}
              "-I${PROJECT_SOURCE_DIR}/include" "${source}" -o "${program}" -ldl)
    add_custom_target(cuda-example-${name} DEPENDS "${program}")
    add_dependencies(cuda-examples cuda-example-${name})
  endforeach()
elseif(NOT KERNLANE_SANITIZE)
  message(STATUS "Left out: the CUDA examples, which need nvcc")
endif()
