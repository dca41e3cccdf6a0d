find_package(Qt6 REQUIRED COMPONENTS Widgets)

add_executable(shapescope-gui main.cpp)
target_compile_definitions(shapescope-gui PRIVATE SHAPESCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(shapescope-gui PRIVATE ${window_allocator} shapescope_ui)

install(TARGETS shapescope-gui)
install(FILES ${PROJECT_SOURCE_DIR}/resources/shapescope.desktop DESTINATION share/applications)
install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/shapescope.svg DESTINATION share/icons/hicolor/scalable/apps)
