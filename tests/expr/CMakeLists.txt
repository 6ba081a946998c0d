pkg_check_modules(VALUES_TEST REQUIRED IMPORTED_TARGET cmocka libutf8proc)
add_executable(test_values test_values.c)
target_link_libraries(test_values PRIVATE gvds PkgConfig::VALUES_TEST)
add_test(NAME values COMMAND test_values)
