# The packages that the core links with. The installed CMake package reads this file too.
foreach(package CURL fmt GIF JPEG LibArchive OpenSSL PNG TBB TIFF tomlplusplus ZLIB)
    find_package(${package} REQUIRED)
endforeach()
