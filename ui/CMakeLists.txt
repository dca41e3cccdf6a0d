find_package(Qt6 REQUIRED COMPONENTS PrintSupport Svg Widgets)
find_package(QCustomPlotQt6 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(shapescope_ui STATIC ${sources})
set_target_properties(shapescope_ui PROPERTIES AUTOMOC ON)
target_compile_definitions(shapescope_ui PUBLIC QT_NO_EMIT)
unite_by_folder(shapescope_ui)
target_precompile_headers(shapescope_ui PRIVATE ${standard_headers} <QtWidgets>)
target_compile_options(shapescope_ui PRIVATE ${quick_optimisation})
target_link_libraries(shapescope_ui
    PUBLIC shapescope_core Qt6::Widgets
    PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport Qt6::Svg)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB resource_files CONFIGURE_DEPENDS
     ${resources}/*.qss ${resources}/icons/*.svg ${resources}/examples/*.toml ${resources}/lessons/*.toml)
qt_add_resources(shapescope_ui resources PREFIX / BASE ${resources} FILES ${resource_files})
