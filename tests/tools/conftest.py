import pytest

from support import command


@pytest.fixture
def home(tmp_path):
    """The environment of a new user, on a machine with no ODBC driver registered."""
    (tmp_path / "etc").mkdir()
    return {"HOME": tmp_path, "XDG_CONFIG_HOME": "", "ODBCSYSINI": tmp_path / "etc",
            "ODBCINI": tmp_path / "user.ini"}


@pytest.fixture
def gvds(home):
    return lambda *arguments, **options: command.run(command.GVDS, *arguments, env=home,
                                                     cwd=home["HOME"], **options)


@pytest.fixture
def sql(gvds, sqlite):
    """`gvds sql` on the test's SQLite source."""
    return lambda *arguments, **options: gvds("sql", "-s", f"notes={sqlite.url}", *arguments,
                                              **options)
