pkg_check_modules(MONGOC REQUIRED IMPORTED_TARGET libmongoc-1.0 libxxhash)
gvds_backend(mongodb gvds_document PkgConfig::MONGOC)
