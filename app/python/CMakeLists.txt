find_package(nlohmann_json REQUIRED)
find_program(PATCHELF patchelf REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(shapescope_native MODULE ${sources})
target_link_libraries(shapescope_native PRIVATE shapescope_core nlohmann_json::nlohmann_json)
target_link_options(shapescope_native PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map
                    LINKER:--as-needed LINKER:--no-undefined)
target_compile_options(shapescope_native PRIVATE ${quick_optimisation})
set_target_properties(shapescope_native PROPERTIES OUTPUT_NAME shapescope)
unite_by_folder(shapescope_native)

# The package as a wheel has it, with the command and with copies of the libraries.
set(package ${PROJECT_BINARY_DIR}/python/shapescope)
set(probe ${PROJECT_BINARY_DIR}/core/probe.zip)
file(GLOB modules CONFIGURE_DEPENDS shapescope/*.py shapescope/py.typed)
add_custom_command(OUTPUT ${package}/lib/libshapescope.so
    COMMAND ${CMAKE_COMMAND} -DPATCHELF=${PATCHELF} -DSTRIP=${CMAKE_STRIP} -DLIBRARY=$<TARGET_FILE:shapescope_native>
            -DPROGRAM=$<TARGET_FILE:shapescope> -DFOLDER=${package}/lib -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake
    COMMAND ${CMAKE_COMMAND} -E copy ${probe} ${package}/lib
    DEPENDS shapescope_native shapescope bundle.cmake
    COMMENT "Bundling the libraries of the Python package")
add_custom_command(OUTPUT ${package}/__init__.py
    COMMAND ${CMAKE_COMMAND} -E make_directory ${package}
    COMMAND ${CMAKE_COMMAND} -E copy ${modules} ${package}
    DEPENDS ${modules})
add_custom_target(shapescope_python ALL DEPENDS ${package}/lib/libshapescope.so ${package}/__init__.py)

if(SKBUILD)
    install(FILES ${modules} DESTINATION shapescope COMPONENT wheel)
    install(DIRECTORY ${package}/lib DESTINATION shapescope USE_SOURCE_PERMISSIONS COMPONENT wheel)
else()
    # Beside the system's Python, the system's libraries will do.
    install(FILES ${modules} DESTINATION lib/python3/dist-packages/shapescope)
    install(FILES ${probe} DESTINATION lib/python3/dist-packages/shapescope/lib)
    install(TARGETS shapescope_native DESTINATION lib/python3/dist-packages/shapescope/lib)
    # For `python3 -m shapescope`.
    file(CREATE_LINK ../../../../../${CMAKE_INSTALL_BINDIR}/shapescope ${CMAKE_CURRENT_BINARY_DIR}/shapescope SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shapescope DESTINATION lib/python3/dist-packages/shapescope/lib)
endif()
