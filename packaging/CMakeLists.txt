add_executable(portable-launcher EXCLUDE_FROM_ALL launcher.cpp)
target_link_options(portable-launcher PRIVATE -static)
