pkg_check_modules(TOOLS REQUIRED IMPORTED_TARGET libedit libutf8proc odbcinst)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(gvds_command ${sources} ${PROJECT_SOURCE_DIR}/odbcinst/keys.c)
set_target_properties(gvds_command PROPERTIES OUTPUT_NAME gvds)
target_link_libraries(gvds_command PRIVATE gvds PkgConfig::TOOLS)
