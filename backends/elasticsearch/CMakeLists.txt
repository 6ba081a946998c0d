pkg_check_modules(ELASTICSEARCH REQUIRED IMPORTED_TARGET libcurl>=7.87 libcrypto libxxhash yajl)
gvds_backend(elasticsearch gvds_document PkgConfig::ELASTICSEARCH)
