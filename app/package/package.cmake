# The manual page, shell completion and the Debian package of the two programs.
set(here ${CMAKE_CURRENT_LIST_DIR})
install(FILES ${here}/shapescope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
# For live runs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap (>= 0.11)")
if(SHAPESCOPE_GUI)
    install(FILES ${here}/shapescope-gui.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    # Qt loads its plug-ins and fonts while running, where no linker sees them.
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", qt6-qpa-plugins, fonts-inter, fonts-jetbrains-mono")
endif()
install(FILES ${here}/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME shapescope)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

set(CPACK_GENERATOR DEB)
# For `import shapescope`.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-numpy)
set(CPACK_PACKAGE_NAME shapescope)
set(CPACK_PACKAGE_CONTACT "The Shapescope project")
set(CPACK_PACKAGE_DESCRIPTION "Shows the shapes in a tf.data or PyTorch pipeline and its model, and where\nits errors arise. It runs tf.data pipelines without TensorFlow.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The static library and its headers come with `cmake --install` only.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} Unspecified /)
include(CPack)
