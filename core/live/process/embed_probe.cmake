# Writes OUTPUT/probe_archive.cpp, which holds the Python files of FOLDER as a zip file.
file(GLOB_RECURSE sources RELATIVE ${FOLDER} ${FOLDER}/shapescope_probe/*.py)
execute_process(COMMAND ${CMAKE_COMMAND} -E tar cf ${OUTPUT}/probe.zip --format=zip "--mtime=2020-01-01 UTC" ${sources}
                WORKING_DIRECTORY ${FOLDER} COMMAND_ERROR_IS_FATAL ANY)
file(READ ${OUTPUT}/probe.zip digits HEX)
string(REGEX REPLACE ".." "\\\\x\\0" bytes "${digits}")
file(WRITE ${OUTPUT}/probe_archive.cpp "#include <string_view>
namespace shapescope::live {
std::string_view probeArchive() {
    static const char bytes[] = \"${bytes}\";
    return {bytes, sizeof bytes - 1};
}
}
")
