# Copies LIBRARY and PROGRAM into FOLDER, with the libraries that they need.
#
# A process loads only one library of a name. TensorFlow and PyTorch bring their own TBB, libjpeg, RE2 and so on, so ours
# get other names. The runtimes of C and C++ are the process's own.
cmake_minimum_required(VERSION 3.25)
file(GET_RUNTIME_DEPENDENCIES MODULES ${LIBRARY} EXECUTABLES ${PROGRAM} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+))\\.so")

foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    list(APPEND renaming --replace-needed ${name} shapescope-${name})
endforeach()

function(patch)
    execute_process(COMMAND ${PATCHELF} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(bundle original name)
    file(COPY_FILE ${original} ${FOLDER}/partial)
    execute_process(COMMAND ${STRIP} --strip-unneeded ${FOLDER}/partial COMMAND_ERROR_IS_FATAL ANY)
    patch(${renaming} ${FOLDER}/partial)
    # Unlike a RUNPATH, an RPATH lets a conda environment's newer C++ runtime be found, which its other packages need.
    patch(--force-rpath --set-rpath "$ORIGIN" ${FOLDER}/partial)
    if(name MATCHES "^shapescope-")
        patch(--set-soname ${name} ${FOLDER}/partial)
    endif()
    file(RENAME ${FOLDER}/partial ${FOLDER}/${name})
endfunction()

file(MAKE_DIRECTORY ${FOLDER})
foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    if(${library} IS_NEWER_THAN ${FOLDER}/shapescope-${name})
        bundle(${library} shapescope-${name})
    endif()
endforeach()
bundle(${PROGRAM} shapescope)
bundle(${LIBRARY} libshapescope.so)
