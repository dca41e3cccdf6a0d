find_package(fmt REQUIRED)
find_package(JPEG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)

# OpenCV's own CMake package comes only with all of its modules; two are enough.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE_LIBRARY opencv_core REQUIRED)
find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(shapescope_core STATIC ${sources})
target_include_directories(shapescope_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(shapescope_core SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
# No fused multiply-add, so that a pipeline gives the same numbers on every processor.
target_compile_options(shapescope_core PRIVATE -ffp-contract=off -fno-math-errno
                       $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
target_link_libraries(shapescope_core
    PUBLIC fmt::fmt
    PRIVATE JPEG::JPEG LibArchive::LibArchive nlohmann_json::nlohmann_json PNG::PNG TBB::tbb
            tomlplusplus::tomlplusplus ZLIB::ZLIB ${RE2_LIBRARY} ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY})
