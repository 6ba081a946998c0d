pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq libxxhash)
gvds_backend(postgresql gvds_wire PkgConfig::LIBPQ)
