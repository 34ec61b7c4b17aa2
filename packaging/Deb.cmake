set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kernlane contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler for programs that use an accelerator")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "kernlane records an unchanged program and says where its time went. It also
opens the profiles of nvprof, Nsight Systems, PyTorch and Arm NN.

This package has the program, libkernlane and its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
