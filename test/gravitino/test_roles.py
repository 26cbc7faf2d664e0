"""Users, groups, roles and privileges, on a server that enforces them."""

import json
from urllib.request import Request, urlopen

import pytest
from gravitino import Catalog, GravitinoAdminClient, GravitinoClient, NameIdentifier
from gravitino.api.authorization.privileges import Privileges
from gravitino.api.authorization.securable_objects import SecurableObjects
from gravitino.api.metadata_object import MetadataObject
from gravitino.api.rel.column import Column
from gravitino.api.rel.types.types import Types
from gravitino.auth.default_oauth2_token_provider import DefaultOAuth2TokenProvider
from gravitino.client.metadata_object_role_operations import MetadataObjectRoleOperations
from gravitino.exceptions import base as errors

from clients.manual import blocks
from clients.server import serve

# The client warns of members that no OAuth2 reply has.
pytestmark = pytest.mark.filterwarnings("ignore:.*OAuth2TokenResponse")

Type = MetadataObject.Type
ORDERS, PAY = NameIdentifier.of("db", "orders"), NameIdentifier.of("db", "pay")
COLUMNS = [Column.of("id", Types.LongType.get())]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("secured")


@pytest.fixture(scope="module")
def url(home):
    with serve(home, flags=["--auth", "on"]) as address:
        yield address


@pytest.fixture(scope="module")
def admin_secret(home, url):
    return (home / "data" / "admin-secret").read_text().strip()


def provider(url, name, secret):
    return DefaultOAuth2TokenProvider(
        uri=url, credential=f"{name}:{secret}", scope="all", path="v1/oauth/tokens"
    )


@pytest.fixture
def admin(url, admin_secret):
    return GravitinoAdminClient(uri=url, auth_data_provider=provider(url, "admin", admin_secret))


@pytest.fixture
def client(url, metalake, admin_secret):
    return GravitinoClient(url, metalake, auth_data_provider=provider(url, "admin", admin_secret))


@pytest.fixture
def sign_in(url, metalake, admin_secret):
    """Gives a user a secret, and returns their client."""

    def as_user(name):
        headers = {"Authorization": provider(url, "admin", admin_secret).get_token_data().decode()}
        body = json.dumps({"name": name}).encode()
        with urlopen(Request(f"{url}/tarn/v1/rotate-secret", body, headers)) as reply:
            secret = json.load(reply)["secret"]
        return GravitinoClient(url, metalake, auth_data_provider=provider(url, name, secret))

    return as_user


def allow(*names):
    return [Privileges.allow(name) for name in names]


def on(object_type, full_name, *names):
    return SecurableObjects.parse(full_name, object_type, allow(*names))


def held(role):
    return {
        (o.type(), o.full_name()): [p.name().name for p in o.privileges()] for o in role.securable_objects()
    }


def test_users_and_groups(client):
    client.create_role("ops")
    assert client.add_user("corp:ann").roles() == []
    with pytest.raises(errors.UserAlreadyExistsException):
        client.add_user("corp:ann")
    with pytest.raises(errors.IllegalRoleException):
        client.grant_roles_to_user(["ops", "none"], "corp:ann")
    assert client.grant_roles_to_user(["ops"], "corp:ann").roles() == ["ops"]
    assert {user.name(): user.roles() for user in client.list_users()}["corp:ann"] == ["ops"]
    assert client.get_user("corp:ann").audit_info().creator() == "admin"
    assert client.revoke_roles_from_user(["ops"], "corp:ann").roles() == []
    assert client.remove_user("corp:ann")
    assert not client.remove_user("corp:ann")
    assert "corp:ann" not in client.list_user_names()

    client.add_group("night shift")
    assert client.grant_roles_to_group(["ops"], "night shift").roles() == ["ops"]
    assert client.list_group_names() == [group.name() for group in client.list_groups()] == ["night shift"]
    assert client.delete_role("ops")
    assert not client.delete_role("ops")
    assert client.get_group("night shift").roles() == []
    assert client.remove_group("night shift")
    with pytest.raises(errors.NoSuchGroupException):
        client.get_group("night shift")


def test_a_role_reads_back_and_is_enforced(client, lake, metalake, sign_in):
    for name in (ORDERS, PAY):
        lake.create_table(name, COLUMNS)
    wanted = [
        on(Type.CATALOG, "lake", "USE_CATALOG"),
        on(Type.SCHEMA, "lake.db", "USE_SCHEMA"),
        on(Type.TABLE, "lake.db.orders", "SELECT_TABLE"),
    ]
    created = client.create_role("readers", {"team": "sales"}, wanted)
    assert created == client.get_role("readers")
    assert created.properties() == {"team": "sales"}
    assert held(created) == {(o.type(), o.full_name()): [o.privileges()[0].name().name] for o in wanted}
    # No entity of the client offers this call yet.
    orders = MetadataObjectRoleOperations(metalake, wanted[2], client.get_metalake().rest_client)
    assert orders.list_binding_role_names() == ["readers"]
    assert {"admin", "everyone", "readers"} <= set(client.list_role_names())
    assert held(client.get_role("admin")) == {}

    client.add_user("bo")
    with pytest.raises(errors.ForbiddenException, match="bo"):
        sign_in("bo")
    client.grant_roles_to_user(["readers"], "bo")
    bo = sign_in("bo")
    tables = bo.load_catalog("lake").as_table_catalog()
    assert [table.name() for table in tables.list_tables(ORDERS.namespace())] == ["orders"]
    assert tables.load_table(ORDERS).name() == "orders"
    for refused in (
        lambda: tables.load_table(PAY),
        lambda: tables.create_table(NameIdentifier.of("db", "mine"), COLUMNS),
        lambda: bo.create_role("mine"),
        lambda: bo.grant_roles_to_user(["admin"], "bo"),
        lambda: bo.grant_privileges_to_role("readers", on(Type.TABLE, "lake.db.pay"), allow("SELECT_TABLE")),
        lambda: bo.create_catalog("mine", Catalog.Type.MODEL, None, "", {}),
    ):
        with pytest.raises(errors.ForbiddenException):
            refused()

    client.revoke_privileges_from_role("readers", wanted[2], allow("SELECT_TABLE"))
    with pytest.raises(errors.ForbiddenException):
        tables.load_table(ORDERS)


def test_a_manager_sees_only_their_own_part_of_a_role(client, lake, filesets, sign_in):
    client.create_role("stewards", {}, [on(Type.SCHEMA, "lake.db", "MANAGE_GRANTS")])
    client.create_role("clerks", {"cost": "7"}, [on(Type.CATALOG, "files", "READ_FILESET")])
    client.add_user("cy")
    client.grant_roles_to_user(["stewards"], "cy")
    role = sign_in("cy").grant_privileges_to_role("clerks", on(Type.SCHEMA, "lake.db"), allow("MODIFY_TABLE"))
    assert (held(role), role.properties()) == ({(Type.SCHEMA, "lake.db"): ["MODIFY_TABLE"]}, {})
    assert len(held(client.get_role("clerks"))) == 2


def test_what_has_no_meaning_is_refused(client, lake, metalake):
    for unsupported in (
        SecurableObjects.of_catalog("lake", [Privileges.deny("SELECT_TABLE")]),
        on(Type.METALAKE, metalake, "MANAGE_USERS"),
        on(Type.METALAKE, metalake, "SELECT_TABLE"),
    ):
        with pytest.raises(errors.UnsupportedOperationException):
            client.create_role("odd", {}, [on(Type.CATALOG, "lake", "USE_CATALOG"), unsupported])
    with pytest.raises(errors.IllegalMetadataObjectException):
        client.create_role("odd", {}, [on(Type.TABLE, "lake.db.none", "SELECT_TABLE")])
    with pytest.raises(errors.NoSuchRoleException):
        client.get_role("odd")


def test_the_manual(url, admin_secret):
    ((_, code),) = blocks("gravitino.md", "Signing in", url)
    names = {"name": "admin", "secret": admin_secret}
    exec(code, names)
    assert names["client"].list_catalogs() == ["lake"]
