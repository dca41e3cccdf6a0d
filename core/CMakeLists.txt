include(dependencies.cmake)
find_package(nlohmann_json REQUIRED)
find_path(ROBIN_MAP_INCLUDE_DIR tsl/robin_map.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(FARMHASH_LIBRARY farmhash REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)
find_library(WEBP_DEMUX_LIBRARY webpdemux REQUIRED)

# OpenCV's own CMake package comes only with all of its modules; two are enough.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE_LIBRARY opencv_core REQUIRED)
find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc REQUIRED)

add_library(shapescope_core STATIC)
set_target_properties(shapescope_core PROPERTIES EXPORT_NAME core)
target_compile_features(shapescope_core PUBLIC cxx_std_20)
target_include_directories(shapescope_core PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/shapescope>)
set(libraries CURL::libcurl GIF::GIF JPEG::JPEG LibArchive::LibArchive $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
              OpenSSL::Crypto PNG::PNG TBB::tbb TIFF::TIFF tomlplusplus::tomlplusplus ZLIB::ZLIB
              ${FARMHASH_LIBRARY} ${RE2_LIBRARY} ${SNDFILE_LIBRARY} ${WEBP_DEMUX_LIBRARY} ${WEBP_LIBRARY}
              ${DEFLATE_LIBRARY} ${ISAL_LIBRARY} ${UNISTRING_LIBRARY} ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY})
target_link_libraries(shapescope_core PUBLIC fmt::fmt PRIVATE ${libraries})

# A part of the library whose sources are compiled alike.
function(add_part part)
    cmake_parse_arguments(PARSE_ARGV 1 its "" "" "SOURCES;PRECOMPILED;OPTIONS")
    add_library(${part} OBJECT ${its_SOURCES})
    target_include_directories(${part} PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(${part} SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR} ${ROBIN_MAP_INCLUDE_DIR})
    target_link_libraries(${part} PRIVATE fmt::fmt ${libraries})
    # No fused multiply-add, so that a pipeline gives the same numbers on every processor.
    # Integers wrap round on overflow, as TensorFlow's do.
    target_compile_options(${part} PRIVATE -ffp-contract=off -fno-math-errno -fwrapv ${its_OPTIONS})
    # The Python package links it into a shared library, which shows none of it.
    set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
    unite_by_folder(${part})
    target_precompile_headers(${part} PRIVATE ${standard_headers} ${its_PRECOMPILED})
    target_sources(shapescope_core PRIVATE $<TARGET_OBJECTS:${part}>)
endfunction()

# Code that runs for each element is optimised fully. Code that runs once for each edit is compiled quickly.
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS base/*.cpp tensor/*.cpp formats/*.cpp)
file(GLOB simd CONFIGURE_DEPENDS simd/*.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS graph/*.cpp engine/*.cpp ops/*.cpp stages/*.cpp inspect/writers/*.cpp)
list(FILTER kernels EXCLUDE REGEX "/(ops/(python|python/bodies|numpy|control|version1|random/seeded|keras/[^/]+)|stages/keras)/[^/]+$")
file(GLOB_RECURSE analyses CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE audit CONFIGURE_DEPENDS audit/*.cpp inspect/auditing/*.cpp)
list(REMOVE_ITEM analyses ${parsers} ${simd} ${kernels} ${audit})

# Loops that choose between results are vectorised only if they may compute what they then discard.
set(vectorised -fno-trapping-math $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
# The parsers are what a fuzzer should spend its time in. Optimising everything would more than double its build.
add_part(core_parsers SOURCES ${parsers} OPTIONS ${vectorised} $<$<BOOL:${SHAPESCOPE_FUZZ}>:-O1>)
# GCC compiles Highway's AVX-512 only when it optimises.
add_part(core_simd SOURCES ${simd} OPTIONS ${vectorised} -O2)
add_part(core_kernels SOURCES ${kernels} OPTIONS ${vectorised} PRECOMPILED trace/call.h)
add_part(core_audit SOURCES ${audit} OPTIONS ${vectorised})
add_part(core_analyses SOURCES ${analyses} OPTIONS ${quick_optimisation} PRECOMPILED trace/call.h)
if(SHAPESCOPE_SANITIZE)
    target_compile_definitions(core_kernels PRIVATE SHAPESCOPE_SANITIZED)
endif()

# The probe travels inside the library, as a zip file that Python imports from.
file(GLOB_RECURSE probe_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/app/probe/shapescope_probe/*.py)
add_custom_command(OUTPUT probe_archive.cpp DEPENDS ${probe_sources} live/process/embed_probe.cmake
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/app/probe -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/live/process/embed_probe.cmake)
target_sources(shapescope_core PRIVATE probe_archive.cpp)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Shapescope)
# The headers of the door, and the values that they are made of.
file(GLOB door_headers CONFIGURE_DEPENDS inspect/*.h)
target_sources(shapescope_core INTERFACE FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES ${door_headers}
               base/bytes.h base/cancel.h base/cells.h base/codes.h base/coverage.h base/diagnostic_parts.h base/error.h
               base/feed_purpose.h base/inference.h base/live_run.h base/pipeline.h base/source.h base/structure.h
               base/subject.h base/views.h
               tensor/composite.h tensor/dtype.h tensor/element.h tensor/fault.h tensor/observations.h tensor/shape.h
               tensor/tensor.h)
install(TARGETS shapescope_core EXPORT ShapescopeTargets COMPONENT development
        FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shapescope COMPONENT development)
install(EXPORT ShapescopeTargets NAMESPACE Shapescope:: DESTINATION ${package_folder} COMPONENT development)
install(FILES dependencies.cmake ShapescopeConfig.cmake DESTINATION ${package_folder} COMPONENT development)
