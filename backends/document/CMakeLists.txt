# What the backends for MongoDB, Redis and Elasticsearch share.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gvds_document STATIC ${sources})
target_link_libraries(gvds_document PUBLIC gvds)
set_target_properties(gvds_document PROPERTIES C_VISIBILITY_PRESET hidden)
