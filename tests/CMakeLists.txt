find_package(Qt6 REQUIRED COMPONENTS Test)

set(CMAKE_AUTOMOC ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
# The time goes into compiling tests, not into their own code.
add_compile_options(-O0)
string(LENGTH "${SHAPESCOPE_SANITIZE}" sanitizers)
add_compile_definitions(QT_NO_EMIT SHAPESCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                        SHAPESCOPE_BIN_DIR="${PROJECT_BINARY_DIR}/bin" SHAPESCOPE_SANITIZED=$<BOOL:${sanitizers}>)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC shapescope_core Qt6::Test)
unite_by_folder(test_support)
target_precompile_headers(test_support PRIVATE ${standard_headers} <QtCore> <QTest>)

# Each NAME_test.cpp under the folder becomes the program and the test NAME_test.
function(add_tests_in folder library)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE ${library})
        target_precompile_headers(${name} REUSE_FROM ${library})
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 1800)
    endforeach()
endfunction()

# Labels tests for a sanitizer's preset, and makes the target that builds them.
function(run_under preset)
    set_property(TEST ${ARGN} APPEND PROPERTY LABELS ${preset})
    add_custom_target(${preset}_tests DEPENDS ${ARGN})
endfunction()

add_tests_in(core test_support)
add_tests_in(cli test_support)
add_tests_in(conformance test_support)
set(models ${CMAKE_CURRENT_SOURCE_DIR}/conformance/models)
add_test(NAME models_conformance_test COMMAND /usr/bin/python3 -B ${models}/compare.py $<TARGET_FILE:shapescope>
                                              ${models}/cases.jsonl ${models}/seeds.jsonl)

add_executable(live_looks bench/live_looks.cpp)
target_link_libraries(live_looks PRIVATE ${MIMALLOC_LIBRARY} shapescope_core)

if(SHAPESCOPE_GUI)
    find_package(Qt6 REQUIRED COMPONENTS Network PrintSupport Widgets)
    find_package(QCustomPlotQt6 REQUIRED)
    file(GLOB drivers CONFIGURE_DEPENDS ui/*.cpp)
    list(FILTER drivers EXCLUDE REGEX "_test\\.cpp$")
    add_library(window_driver STATIC ${drivers})
    target_link_libraries(window_driver PUBLIC test_support shapescope_ui QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport)
    target_precompile_headers(window_driver PRIVATE ${standard_headers} <QtWidgets> <QTest>)
    add_tests_in(ui window_driver)

    add_executable(window_bench bench/window_bench.cpp)
    target_link_libraries(window_bench PRIVATE $<TARGET_NAME_IF_EXISTS:lasting_pages> ${MIMALLOC_LIBRARY} window_driver)
    target_precompile_headers(window_bench REUSE_FROM window_driver)
endif()

# What the test preset `address` runs: the tests that feed the parsers and the copying loops.
run_under(address mutation_test formats_test fusion_test quick_paths_test syntax_test pipeline_test data_files_test table_dialects_test
          table_values_test large_images_test shared_work_test)
add_dependencies(address_tests shapescope)
# What the test preset `thread` runs: the engine's pool, and the window's jobs as they are started and cancelled.
if(SHAPESCOPE_GUI)
    run_under(thread stages_test shared_work_test python_sources_test monkey_test)
endif()

if(TARGET shapescope_python)
    add_test(NAME python_test COMMAND /usr/bin/python3 -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(python_test PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python TIMEOUT 600)
endif()

if(NOT SHAPESCOPE_SANITIZE)
    add_test(NAME package_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/installed_test.sh ${PROJECT_BINARY_DIR})
endif()
