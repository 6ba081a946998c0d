pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)
gvds_backend(postgresql gvds_wire PkgConfig::LIBPQ)
