"""How each server starts. All trade durability for speed: their data is thrown away."""

import shutil
import socket
from collections.abc import Callable

from support import clients
from support.process import HOST, PASSWORD, USER, Server, free_port
from support.programs import conda_prefix, debian_program


def start_postgresql(server: Server) -> None:
    server.run(debian_program("initdb", "postgresql-15"), "--pgdata=data", "--no-sync",
               "--locale=C", "--encoding=UTF8", "--auth=scram-sha-256", f"--username={USER}",
               f"--pwfile={server.write('password', PASSWORD)}")
    server.port = server.tls_port = free_port()
    server.spawn(debian_program("postgres", "postgresql-15"), "-D", "data",
                 f"--listen_addresses={HOST}", f"--port={server.port}",
                 "--unix_socket_directories=", "--fsync=off", "--synchronous_commit=off",
                 "--full_page_writes=off", "--shared_buffers=512MB", "--max_wal_size=4GB",
                 "--max_connections=300", "--max_prepared_transactions=20", "--jit=off",
                 "--timezone=UTC", "--ssl=on", f"--ssl_cert_file={server.identity_file}",
                 f"--ssl_key_file={server.identity_file}")
    server.wait_for(lambda: clients.postgresql_client(server.port)).close()


def spawn_mysqld(server: Server, program: str, *options: str) -> None:
    login = server.write("login.sql", f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}';\n"
                                      f"GRANT ALL ON *.* TO {USER} WITH GRANT OPTION;\n")
    server.port = server.tls_port = free_port()
    server.spawn(program, "--no-defaults", f"--datadir={server.folder}/data", "--socket=socket",
                 f"--bind-address={HOST}", f"--port={server.port}", "--skip-name-resolve",
                 f"--init-file={login}", "--skip-log-bin", "--innodb-flush-log-at-trx-commit=0",
                 "--innodb-doublewrite=0", "--innodb-buffer-pool-size=512M",
                 "--max-connections=300", "--max-allowed-packet=256M",
                 "--character-set-server=utf8mb4", f"--ssl-ca={server.ca_file}",
                 f"--ssl-cert={server.identity_file}", f"--ssl-key={server.identity_file}",
                 *options)
    server.wait_for(lambda: clients.mysql_client(server.port)).close()


def start_mariadb(server: Server) -> None:
    server.run(debian_program("mariadb-install-db", "mariadb-server"), "--no-defaults",
               f"--datadir={server.folder}/data", "--skip-test-db", "--skip-name-resolve",
               "--innodb-flush-log-at-trx-commit=0")
    spawn_mysqld(server, debian_program("mariadbd", "mariadb-server"))


def start_mysql(server: Server) -> None:
    program = str(conda_prefix("mysql") / "bin/mysqld")
    options = ["--innodb-flush-method=nosync", "--performance-schema=0", "--auto-generate-certs=0"]
    server.run(program, "--no-defaults", "--initialize-insecure",
               f"--datadir={server.folder}/data", "--innodb-doublewrite=0", *options)
    spawn_mysqld(server, program, "--mysqlx=OFF", *options)


def spawn_mongod(server: Server, *options: str) -> None:
    program = conda_prefix("mongodb") / "bin/mongod"
    (server.folder / "data").mkdir()
    server.port = server.tls_port = free_port()
    server.spawn(program, "--dbpath=data", f"--bind_ip={HOST}", f"--port={server.port}",
                 "--nounixsocket", "--auth", "--quiet", "--wiredTigerCacheSizeGB=1",
                 "--tlsMode=allowTLS", f"--tlsCertificateKeyFile={server.identity_file}",
                 f"--tlsCAFile={server.ca_file}", "--tlsAllowConnectionsWithoutCertificates",
                 "--setParameter=diagnosticDataCollectionEnabled=false",
                 "--setParameter=scramSHA256IterationCount=5000",
                 "--setParameter=enableTestCommands=1", *options)
    server.wait_for(lambda: socket.create_connection((HOST, server.port))).close()


def start_mongodb(server: Server) -> None:
    spawn_mongod(server)
    with clients.mongodb_client(server.port, login=False) as client:
        client.admin.command("createUser", USER, pwd=PASSWORD, roles=["root"])


def start_mongodb_replica_set(server: Server) -> None:
    spawn_mongod(server, "--replSet=gvds", "--oplogSize=200",
                 f"--keyFile={server.write('members.key', 'throwawaykey')}")
    with clients.mongodb_client(server.port, login=False) as client:
        client.admin.command("replSetInitiate", {
            "_id": "gvds", "members": [{"_id": 0, "host": f"{HOST}:{server.port}"}],
            "writeConcernMajorityJournalDefault": False})
        server.wait_for(lambda: client.admin.command("isMaster")["ismaster"])
        client.admin.command("createUser", USER, pwd=PASSWORD, roles=["root"])


def start_redis(server: Server) -> None:
    server.port, server.tls_port = free_port(), free_port()
    server.spawn(debian_program("redis-server", "redis-server"), "--bind", HOST,
                 "--port", str(server.port), "--save", "", "--requirepass", PASSWORD,
                 "--user", USER, "on", f">{PASSWORD}", "~*", "&*", "+@all",
                 "--enable-debug-command", "yes", "--tls-port", str(server.tls_port),
                 "--tls-cert-file", server.identity_file, "--tls-key-file", server.identity_file,
                 "--tls-auth-clients", "no")
    with clients.redis_client(server.port) as client:
        server.wait_for(client.ping)


def start_opensearch(server: Server) -> None:
    """The package has no security plugin, so no login and no TLS: see support.gateway."""
    prefix = conda_prefix("opensearch")
    package = prefix / "libexec/opensearch"
    # A home of our own has the `plugins` folder that the package lacks, and fewer modules to load.
    for name in ("config", "plugins", "logs", "modules"):
        (server.folder / name).mkdir()
    for module in ("analysis-common", "lang-painless", "mapper-extras", "parent-join", "reindex",
                   "transport-netty4"):
        shutil.copytree(package / "modules" / module, server.folder / "modules" / module)
    shutil.copy(package / "config/log4j2.properties", server.folder / "config")
    server.port = free_port()
    server.write("config/opensearch.yml",
                 f"network.host: {HOST}\nhttp.port: {server.port}\ntransport.port: 0\n"
                 "discovery.type: single-node\n"
                 "cluster.routing.allocation.disk.threshold_enabled: false\n")
    server.spawn(prefix / "lib/jvm/bin/java", "-Xms512m", "-Xmx2g", "-XX:+UseSerialGC",
                 "-XX:-UsePerfData", "-Djava.security.manager=allow", "-Dlog4j2.disable.jmx=true",
                 "-Djava.locale.providers=SPI,CLDR", f"-Djava.io.tmpdir={server.folder}/logs",
                 f"-Dopensearch.path.home={server.folder}",
                 f"-Dopensearch.path.conf={server.folder}/config",
                 "-Dopensearch.distribution.type=tar", "-cp", f"{package}/lib/*",
                 "org.opensearch.bootstrap.OpenSearch")
    client = clients.SearchClient(server.port)
    server.wait_for(lambda: client.request("GET", "/_cluster/health?wait_for_status=yellow"))


RECIPES: dict[str, Callable[[Server], None]] = {
    "postgresql": start_postgresql,
    "mariadb": start_mariadb,
    "mysql": start_mysql,
    "mongodb": start_mongodb,
    "mongodb_rs": start_mongodb_replica_set,
    "redis": start_redis,
    "opensearch": start_opensearch,
}
