# What the backends for PostgreSQL and MySQL share.
find_package(OpenSSL REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gvds_wire STATIC ${sources})
target_link_libraries(gvds_wire PUBLIC gvds OpenSSL::SSL)
set_target_properties(gvds_wire PROPERTIES C_VISIBILITY_PRESET hidden)
