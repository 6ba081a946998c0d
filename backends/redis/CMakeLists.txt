pkg_check_modules(REDIS REQUIRED IMPORTED_TARGET hiredis openssl libxxhash)
gvds_backend(redis gvds_document PkgConfig::REDIS)
