"""Real clients sign in as docs/sign-in.md says, and go on working when their tokens expire."""

import json
import time
import urllib.error
import urllib.parse
import urllib.request

import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import OAuthError, UnauthorizedError

from clients.engines import PyIceberg, Spark
from clients.manual import blocks
from clients.server import serve

pytestmark = pytest.mark.filterwarnings("ignore:.*missing the OAuth2 server URI")


class Secured:
    def __init__(self, url, directory):
        self.url = url
        self.secret = (directory / "data" / "admin-secret").read_text().strip()

    def snippet(self, language):
        (code,) = (code for found, code in blocks("sign-in.md", "Clients", self.url) if found == language)
        for place, value in {"NAME:SECRET": f"admin:{self.secret}", "'NAME'": "'admin'"}.items():
            code = code.replace(place, value)
        return code.replace("'SECRET'", f"'{self.secret}'")

    def outwait_tokens(self):
        """Returns when a token that is issued now is refused, and so every earlier one."""
        form = urllib.parse.urlencode({"grant_type": "client_credentials", "client_secret": self.secret})
        with urllib.request.urlopen(f"{self.url}/v1/oauth/tokens", form.encode()) as reply:
            headers = {"Authorization": f"Bearer {json.load(reply)['access_token']}"}
        request = urllib.request.Request(f"{self.url}/v1/config", headers=headers)

        def poll():
            for _ in range(300):
                urllib.request.urlopen(request).close()
                time.sleep(0.1)

        with pytest.raises(urllib.error.HTTPError, match="401"):
            poll()


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    directory = tmp_path_factory.mktemp("secured")
    with serve(directory, flags=["--auth", "on", "--token-lifetime", "4s"]) as url:
        yield Secured(url, directory)


def test_clients_outlive_their_tokens(secured, spark, connect_duckdb):
    scope = {}
    exec(secured.snippet("python"), scope)

    def new_spark(**options):
        session = spark.session.newSession()
        session.conf.set("spark.sql.catalog.lake.uri", secured.url)
        for line in secured.snippet("properties").splitlines():
            session.conf.set(*line.split())
        for key, value in options.items():
            session.conf.set(f"spark.sql.catalog.lake.{key.replace('_', '-')}", value)
        return Spark(session)

    duckdb = connect_duckdb()
    duckdb.connection.execute(secured.snippet("sql"))
    engines = [
        PyIceberg(scope["catalog"]),
        PyIceberg(RestCatalog("lake", uri=secured.url, credential=secured.secret)),
        new_spark(),
        new_spark(credential=secured.secret, token_exchange_enabled="false"),
        duckdb,
    ]
    table, rows = ("db", "t"), []
    engines[0].create_namespace(("db",))
    engines[0].create(table)
    for phase in ("before", "after"):
        if phase == "after":
            secured.outwait_tokens()
        for engine in engines:
            rows.append((len(rows), phase))
            engine.append(table, rows[-1:])
    assert engines[0].read(table) == rows
    duckdb.connection.close()


def test_pyiceberg_is_told_why_it_is_refused(secured):
    with pytest.raises(UnauthorizedError):
        RestCatalog("lake", uri=secured.url)
    with pytest.raises(OAuthError, match="secret is wrong"):
        RestCatalog("lake", uri=secured.url, credential="admin:wrong")
