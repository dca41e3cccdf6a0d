find_package(CLI11 REQUIRED)
if(NOT SHAPESCOPE_SANITIZE)
    # Elements are made on one thread and freed on another, which the C library's allocator does slowly.
    find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
    set(allocator ${MIMALLOC_LIBRARY})
    set(allocator_settings large_pages.cpp)
endif()

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(shapescope ${sources} ${allocator_settings})
target_compile_definitions(shapescope PRIVATE SHAPESCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(shapescope PRIVATE ${allocator} shapescope_core CLI11::CLI11 ${RE2_LIBRARY})
target_precompile_headers(shapescope PRIVATE ${standard_headers})
install(TARGETS shapescope)

if(SHAPESCOPE_GUI)
    add_subdirectory(gui)
endif()
include(package/package.cmake)
