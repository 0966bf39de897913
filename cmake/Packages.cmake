# The three Debian packages that scripts/package builds.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Penstock maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME penstock)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server and its command line.")
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "adduser, ca-certificates, tzdata")
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA conffiles postinst prerm)
list(TRANSFORM CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/debian/)

set(CPACK_DEBIAN_CONSOLE_PACKAGE_NAME penstock-console)
set(CPACK_DEBIAN_CONSOLE_DESCRIPTION "The desktop console.")
set(CPACK_DEBIAN_CONSOLE_PACKAGE_DEPENDS
  "penstock (= ${PROJECT_VERSION}), qt6-qpa-plugins, libqt6svg6, fonts-inter, hicolor-icon-theme")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libpenstock-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Headers and static libraries, to put Penstock inside another program.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SHLIBDEPS OFF)
set(development_needs
  pkg-config tzdata qt6-base-dev qt6-httpserver-dev qt6-websockets-dev libboost1.81-dev libboost-json1.81-dev
  libboost-url1.81-dev libabsl-dev libssl-dev libfmt-dev libspdlog-dev libsqlite3-dev libsqlitecpp-dev libhiredis-dev
  libtomlplusplus-dev libcsv-dev zlib1g-dev)
list(JOIN development_needs ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)

include(CPack)
