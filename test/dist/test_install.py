"""Installs Tarn as a user would, outside the checkout, and changes nothing else on the machine."""

import hashlib
import os
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from pyiceberg.catalog.rest import RestCatalog

from clients.manual import snippet
from clients.server import ROOT, launch

MODULE = "github.com/tarncatalog/tarn"
VERSION = "v0.1.2-rc.3"


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout.strip()


def check_a_write_and_a_read(command, directory):
    """The read is from a second run of the server, so the write must have been kept."""
    any_port = {"TARN_LISTEN": "127.0.0.1:0"}
    with launch(command, directory, any_port, cwd=directory) as url:
        exec(snippet("pyiceberg", "python", url), {})
    with launch(command, directory, any_port, cwd=directory) as url:
        table = RestCatalog("lake", uri=url).load_table("shop.orders")
        assert table.scan().to_arrow().to_pylist() == [{"id": 1, "item": "tea"}]
        return table.location()


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    if not shutil.which("dpkg-deb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("dpkg-deb is not installed")
    directory = tmp_path_factory.mktemp("a release")
    platform = "/".join(run("go", "env", "GOHOSTOS", "GOHOSTARCH").split())
    run("sh", ROOT / "packaging" / "dist.sh", directory, platform, env=os.environ | {"VERSION": VERSION})
    return directory


@pytest.fixture
def package(release):
    if run("go", "env", "GOHOSTOS") != "linux":
        pytest.skip("the Debian package is for Linux")
    (found,) = release.glob("*.deb")
    return found


def test_the_checksums_cover_every_file(release):
    listed = dict(reversed(line.split()) for line in (release / "SHA256SUMS").read_text().splitlines())
    files = [file for file in release.iterdir() if file.name != "SHA256SUMS"]
    assert listed == {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def test_the_archive(release, tmp_path):
    (archive,) = release.glob("*.tar.gz")
    with tarfile.open(archive) as opened:
        assert {(member.uid, member.gid) for member in opened} == {(0, 0)}
    run("tar", "-xzf", archive, cwd=tmp_path)
    binary = tmp_path / archive.name.removesuffix(".tar.gz") / "tarn"
    assert VERSION in run(binary, "version").split()
    assert "CGO_ENABLED=0" in run("go", "version", "-m", binary).split()
    check_a_write_and_a_read([binary, "serve"], tmp_path)


def test_the_debian_package(package, tmp_path):
    root = tmp_path / "root"
    run("dpkg-deb", "--extract", package, root)
    lines = (root / "usr/lib/systemd/system/tarn.service").read_text().splitlines()
    unit = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    command = [f"{root}{word}" if word[0] == "/" else word for word in shlex.split(unit["ExecStart"])]

    conffile = Path(f"{root}{run('dpkg-deb', '--info', package, 'conffiles')}")
    assert str(conffile) in command
    conffile.write_text(conffile.read_text().replace(": /var/", f": {root}/var/"))
    location = check_a_write_and_a_read(command, tmp_path)

    # Under systemd, the service can write nowhere but here.
    state, warehouse = root / "var/lib" / unit["StateDirectory"], root / unit["ReadWritePaths"].lstrip("-/")
    assert set((root / "var/lib").iterdir()) == {state, warehouse}
    assert (state / "store").is_dir()
    assert location.startswith(f"file://{warehouse}/")


def test_a_release_candidate_sorts_before_its_release(package):
    version = run("dpkg-deb", "--field", package, "Version")
    run("dpkg", "--compare-versions", version, "gt", "0.1.1")
    run("dpkg", "--compare-versions", version, "lt", "0.1.2")


def test_go_install_from_a_git_url(tmp_path):
    """The repository holds the working tree, so that a change is tested before it is committed."""
    origin = tmp_path / "origin.git"
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_ALLOW_PROTOCOL": "file"}
    run("git", "init", "--quiet", "--bare", "--initial-branch=main", origin, env=env)
    git = ["git", f"--git-dir={origin}", "--work-tree=.", "-c", "user.name=test", "-c", "user.email=t@test"]
    for arguments in (["add", "--all"], ["commit", "--quiet", "--message=Release"], ["tag", VERSION]):
        run(*git, *arguments, cwd=ROOT, env=env)

    # The made-up release stays out of the user's module cache, which only supplies the dependencies.
    run("go", "mod", "download", cwd=ROOT)
    env |= {
        "CGO_ENABLED": "0",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{origin.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": f"https://{MODULE}",
        "GOBIN": str(tmp_path / "bin"),
        "GOFLAGS": "-modcacherw -trimpath",
        "GOMODCACHE": str(tmp_path / "modules"),
        "GONOPROXY": MODULE,
        "GOPROXY": Path(run("go", "env", "GOMODCACHE"), "cache", "download").as_uri(),
        "GOSUMDB": "off",
    }
    run("go", "install", f"{MODULE}/cmd/tarn@latest", cwd=tmp_path, env=env)
    shutil.rmtree(tmp_path / "modules")

    binary = tmp_path / "bin" / "tarn"
    assert VERSION in run(binary, "version").split()
    check_a_write_and_a_read([binary, "serve"], tmp_path)


@pytest.mark.parametrize(
    ("version", "platform", "cause"),
    [
        ("1.2", "darwin/arm64", "'1.2' is not a version"),
        ("v1.2.3-a b", "darwin/arm64", "'v1.2.3-a b' is not a version"),
        ("v1.2.3", "linux", "'linux' is not a platform"),
    ],
)
def test_bad_input_builds_nothing(version, platform, cause, tmp_path):
    command = ["sh", ROOT / "packaging" / "dist.sh", tmp_path / "out", platform]
    env = os.environ | {"VERSION": version}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()
