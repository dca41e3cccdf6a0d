cmake_minimum_required(VERSION 3.25)
project(Shapescope VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An inspector for machine-learning input pipelines")

option(SHAPESCOPE_GUI "Build the window" ON)
option(SHAPESCOPE_TESTS "Build the tests" ON)
option(SHAPESCOPE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Records are written with designated initialisers that leave the optional fields out.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC 12 reports these inside libstdc++'s own string, vector and optional code once it is inlined.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-stringop-overflow>")
if(SHAPESCOPE_WERROR)
    add_compile_options(-Werror)
endif()

add_subdirectory(core)
if(SHAPESCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
