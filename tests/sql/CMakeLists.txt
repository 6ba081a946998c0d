pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
add_executable(test_bind test_bind.c)
target_link_libraries(test_bind PRIVATE gvds PkgConfig::CMOCKA)
add_test(NAME bind COMMAND test_bind)
