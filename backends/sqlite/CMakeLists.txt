pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.37 libxxhash)
gvds_backend(sqlite PkgConfig::SQLITE)
