find_package(Threads REQUIRED)
find_package(SQLite3 3.33 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(tsl-robin-map REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(re2  REQUIRED IMPORTED_TARGET re2)

find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)
