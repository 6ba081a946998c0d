cmake_minimum_required(VERSION 3.22)
project(GvdsSQL VERSION 0.1.0 LANGUAGES C)

option(GVDS_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GVDS_WERROR "Treat warnings as errors" OFF)
option(GVDS_TESTS "Build the C tests" OFF)
option(GVDS_BENCH "Build the benchmark programs" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE GVDS_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -fno-semantic-interposition -fno-plt)
if(GVDS_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT GVDS_SANITIZE)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()
if(GVDS_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET libconfig libutf8proc libxxhash libpcre2-8 yajl
                  libsodium hiredis)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS base/*.c cache/*.c core/*.c backends/sql/*.c)
add_library(gvds SHARED ${sources})
target_link_libraries(gvds PRIVATE PkgConfig::CORE PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
# nodelete: fork handlers and the client libraries' own state must outlive the host's dlclose.
target_link_options(gvds PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

# gvds_backend(<scheme> <libraries>...) builds the current folder as backends/<scheme>.so.
function(gvds_backend scheme)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(backend_${scheme} MODULE ${sources})
  target_link_libraries(backend_${scheme} PRIVATE gvds ${ARGN})
  target_link_options(backend_${scheme} PRIVATE LINKER:-z,nodelete)
  set_target_properties(backend_${scheme} PROPERTIES
    PREFIX "" OUTPUT_NAME ${scheme} C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/backends)
endfunction()

set(parts backends/* odbcinst driver tools)
if(GVDS_TESTS)
  enable_testing()
  list(APPEND parts tests/*)
endif()
if(GVDS_BENCH)
  list(APPEND parts bench)
endif()
foreach(part ${parts})
  file(GLOB lists CONFIGURE_DEPENDS ${part}/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endforeach()
