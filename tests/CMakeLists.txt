find_package(Qt6 REQUIRED COMPONENTS Test)

set(CMAKE_AUTOMOC ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
# The time goes into compiling tests, not into their own code.
add_compile_options(-O0)
add_compile_definitions(QT_NO_EMIT SHAPESCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                        SHAPESCOPE_BIN_DIR="${PROJECT_BINARY_DIR}/bin")

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC shapescope_core Qt6::Test)

# Each NAME_test.cpp under the folder becomes the program and the test NAME_test.
function(add_tests_in folder library)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE ${library})
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 600)
    endforeach()
endfunction()

add_tests_in(core test_support)
add_tests_in(cli test_support)
add_tests_in(conformance test_support)
