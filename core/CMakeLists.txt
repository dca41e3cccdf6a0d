include(dependencies.cmake)
find_package(nlohmann_json REQUIRED)
find_library(FARMHASH_LIBRARY farmhash REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

# OpenCV's own CMake package comes only with all of its modules; two are enough.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE_LIBRARY opencv_core REQUIRED)
find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(shapescope_core STATIC ${sources})
set_target_properties(shapescope_core PROPERTIES EXPORT_NAME core)
target_compile_features(shapescope_core PUBLIC cxx_std_20)
target_include_directories(shapescope_core PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/shapescope>)
target_include_directories(shapescope_core SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
unite_by_folder(shapescope_core)
target_precompile_headers(shapescope_core PRIVATE ${standard_headers})
# No fused multiply-add, so that a pipeline gives the same numbers on every processor.
# Integers wrap round on overflow, as TensorFlow's do.
target_compile_options(shapescope_core PRIVATE -ffp-contract=off -fno-math-errno -fwrapv
                       $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
# Loops that choose between results are vectorised only if they may compute what they then discard.
set_source_files_properties(ops/image/colours.cpp ops/math/reduce.cpp ops/math/unary.cpp tensor/cast.cpp PROPERTIES
                            COMPILE_OPTIONS -fno-trapping-math SKIP_PRECOMPILE_HEADERS ON)
if(SHAPESCOPE_SANITIZE)
    set_source_files_properties(engine/pool.cpp PROPERTIES COMPILE_DEFINITIONS SHAPESCOPE_SANITIZED)
endif()
# The parsers are what a fuzzer should spend its time in. Optimising everything would more than double the build.
if(SHAPESCOPE_FUZZ)
    file(GLOB parsers base/*.cpp tensor/*.cpp syntax/*.cpp formats/*.cpp)
    set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endif()
target_link_libraries(shapescope_core
    PUBLIC fmt::fmt
    PRIVATE CURL::libcurl GIF::GIF JPEG::JPEG LibArchive::LibArchive $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
            OpenSSL::Crypto PNG::PNG TBB::tbb tomlplusplus::tomlplusplus ZLIB::ZLIB
            ${FARMHASH_LIBRARY} ${RE2_LIBRARY} ${UNISTRING_LIBRARY} ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Shapescope)
# The headers of the door, and the values that they are made of.
file(GLOB door_headers CONFIGURE_DEPENDS inspect/*.h)
target_sources(shapescope_core INTERFACE FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES ${door_headers}
               base/bytes.h base/cancel.h base/codes.h base/coverage.h base/diagnostic_parts.h base/error.h
               base/pipeline.h base/source.h base/structure.h base/subject.h
               tensor/composite.h tensor/dtype.h tensor/element.h tensor/fault.h tensor/observations.h tensor/shape.h
               tensor/tensor.h)
install(TARGETS shapescope_core EXPORT ShapescopeTargets COMPONENT development
        FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shapescope COMPONENT development)
install(EXPORT ShapescopeTargets NAMESPACE Shapescope:: DESTINATION ${package_folder} COMPONENT development)
install(FILES dependencies.cmake ShapescopeConfig.cmake DESTINATION ${package_folder} COMPONENT development)
