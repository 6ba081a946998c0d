file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gvdsodbc MODULE ${sources})
target_link_libraries(gvdsodbc PRIVATE gvds_setup)
target_compile_definitions(gvdsodbc PRIVATE
  GVDS_VERSION_MAJOR=${PROJECT_VERSION_MAJOR} GVDS_VERSION_MINOR=${PROJECT_VERSION_MINOR}
  GVDS_VERSION_PATCH=${PROJECT_VERSION_PATCH})
