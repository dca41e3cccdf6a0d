add_executable(shapescope-fuzz main.cpp ../support/fuzz_targets.cpp ../support/image_oracle.cpp)
target_link_libraries(shapescope-fuzz PRIVATE shapescope_core)
target_link_options(shapescope-fuzz PRIVATE -fsanitize=fuzzer)
