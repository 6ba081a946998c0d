pkg_check_modules(ODBCINST REQUIRED IMPORTED_TARGET odbcinst)

# The driver links these objects too, so that it can serve as its own setup library.
add_library(gvds_setup OBJECT keys.c setup.c)
target_link_libraries(gvds_setup PUBLIC gvds PkgConfig::ODBCINST)
target_link_options(gvds_setup INTERFACE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic)

add_library(gvdsodbcS MODULE)
target_link_libraries(gvdsodbcS PRIVATE gvds_setup)
