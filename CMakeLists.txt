cmake_minimum_required(VERSION 3.25)
project(Shapescope VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An inspector for machine-learning input pipelines")

option(SHAPESCOPE_GUI "Build the window" ON)
option(SHAPESCOPE_PYTHON "Build the Python package" ON)
option(SHAPESCOPE_TESTS "Build the tests" ON)
option(SHAPESCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(SHAPESCOPE_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(SHAPESCOPE_UNITY "Compile the sources of each folder as one unit" ON)
set(SHAPESCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Records are written with designated initialisers that leave the optional fields out.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC 12 reports these inside libstdc++'s own string, vector and optional code once it is inlined.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-array-bounds -Wno-stringop-overflow
                        -Wno-stringop-overread)
    # By default GCC collects its garbage from 128 MB on, and spends a tenth of a build on that.
    add_compile_options(--param=ggc-min-heapsize=1000000)
endif()
if(SHAPESCOPE_WERROR)
    add_compile_options(-Werror)
endif()

if(SHAPESCOPE_SANITIZE)
    add_compile_options(-fsanitize=${SHAPESCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SHAPESCOPE_SANITIZE})
endif()
if(SHAPESCOPE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Parsing these once more than halves the time of a build.
set(standard_headers <algorithm> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <mutex> <numeric>
    <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h>)

# For code that no element passes through.
set(quick_optimisation $<$<CONFIG:Release>:-O1>)

# The sources of a folder share most of their headers and templates, which are then compiled once.
function(unite_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${SHAPESCOPE_UNITY} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE folder)
        cmake_path(GET folder PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        # These subfolders are too small to be worth a unit each. unity_test knows them too.
        string(REGEX REPLACE "^(ui/[^/]+|core/(trace/python|trace/plugins|pipeline|inspect|ops/python))/.*" "\\1"
               folder ${folder})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

set(CMAKE_INSTALL_DOCDIR share/doc/shapescope)
include(GNUInstallDirs)
add_subdirectory(core)
add_subdirectory(app)
if(SHAPESCOPE_GUI)
    add_subdirectory(ui)
endif()
if(SHAPESCOPE_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
if(SHAPESCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
