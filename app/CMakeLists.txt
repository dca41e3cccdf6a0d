find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(shapescope ${sources})
target_compile_definitions(shapescope PRIVATE SHAPESCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(shapescope PRIVATE shapescope_core CLI11::CLI11)
install(TARGETS shapescope)

if(SHAPESCOPE_GUI)
    add_subdirectory(gui)
endif()
