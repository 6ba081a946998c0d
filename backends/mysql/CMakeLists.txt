pkg_check_modules(MARIADB REQUIRED IMPORTED_TARGET libmariadb)
gvds_backend(mysql gvds_wire PkgConfig::MARIADB)
