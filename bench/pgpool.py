"""pgpool-II, with its query cache on, in front of PostgreSQL."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from support import clients
from support.process import HOST, PASSWORD, USER, Server, free_port
from support.programs import debian_program


@contextmanager
def running(postgresql: Server) -> Iterator[Server]:
    server = Server("pgpool", postgresql.folder / "pgpool", free_port())
    server.stop()
    server.folder.mkdir()
    settings = {
        "backend_clustering_mode": "raw", "backend_hostname0": HOST,
        "backend_port0": postgresql.port, "listen_addresses": HOST, "port": server.port,
        "pcp_listen_addresses": "", "pcp_port": free_port(), "socket_dir": server.folder,
        "pcp_socket_dir": server.folder, "logdir": server.folder,
        "pid_file_name": server.folder / "pid", "num_init_children": 4,
        "memory_cache_enabled": "on", "memqcache_oiddir": server.folder / "oids"}
    server.write("pool_passwd", f"{USER}:TEXT{PASSWORD}\n")
    config = server.write("pgpool.conf", "".join(f"{k} = '{v}'\n" for k, v in settings.items()))
    try:
        server.spawn(debian_program("pgpool", "pgpool2"), "--dont-detach", "--config-file", config,
                     "--pcp-file", server.write("pcp.conf", ""))
        server.wait_for(lambda: clients.postgresql_client(server.port)).close()
        yield server
    finally:
        server.stop()


def hits(port: int) -> int:
    with closing(clients.postgresql_client(port)) as client, client.cursor() as cursor:
        cursor.execute("SHOW POOL_CACHE")
        return int(cursor.fetchone()[0])
