pkg_check_modules(BENCH_ODBC REQUIRED IMPORTED_TARGET odbc)
pkg_check_modules(BENCH_BARE REQUIRED IMPORTED_TARGET hiredis libmongoc-1.0 libcurl yajl)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_executable(odbc_client odbc_client.c)
target_link_libraries(odbc_client PRIVATE PkgConfig::BENCH_ODBC)
add_executable(bare_client bare_client.c)
target_link_libraries(bare_client PRIVATE PkgConfig::BENCH_BARE)
