cmake_minimum_required(VERSION 3.25)
project(ShapescopeExample LANGUAGES C CXX)

find_package(Shapescope REQUIRED)
add_executable(iterate iterate.cpp)
target_link_libraries(iterate PRIVATE Shapescope::core)
add_executable(epochs epochs.cpp)
target_link_libraries(epochs PRIVATE Shapescope::core)
