"""Nessie's clients on the JVM. The tests themselves are in java/, spark/ and suite/."""

import pytest

from clients.server import run_tarn, serve
from nessie import junit

# Each run's classes, and how many tests must run: one that skips itself must not pass for a success.
ICEBERG = (["IcebergTableSuite", "IcebergViewSuite"], 149)
CATALOG = (["NessieCatalogTests", "CleanupTests"], 16)
CLIENT = (["ClientRefTests", "ClientContentTests", "ClientMergeTests"], 23)


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("classes")
    junit.build(directory)
    return directory


@pytest.fixture
def run(url, binary, files, tmp_path, capsys):
    def run(classes, jars, suites, at_least, api):
        properties = {
            "tarn.url": url,
            "tarn.api": api,
            "tarn.files": files.as_uri(),
            "tarn.binary": binary,
            "java.io.tmpdir": files,
            "org.slf4j.simpleLogger.defaultLogLevel": "off",
        }
        results = junit.launch(junit.path_of(classes, jars), suites, properties, tmp_path / "reports")
        known = {
            test: entry for test, entry in junit.known_failures().items() if test.split(".")[0] in suites
        }

        with capsys.disabled():
            passed = sum(trace is None for trace in results.values())
            print(f"\n{', '.join(suites)} ({jars}, {api}): {passed} of {len(results)} passed")
            for test, entry in known.items():
                print(f"  known to fail: {test}. {entry['reason']}")
        if faults := junit.judge(results, known, at_least):
            pytest.fail("\n\n".join(faults), pytrace=False)

    return run


@pytest.mark.parametrize(
    ("jars", "api", "suites", "at_least"),
    [
        pytest.param("nessie", "v2", *CLIENT, id="client"),
        pytest.param("nessie-older", "v2", *CLIENT, id="older-client"),
        pytest.param("nessie", "v2", *CATALOG, id="catalog-v2"),
        pytest.param("nessie", "v1", *CATALOG, id="catalog-v1"),
        pytest.param("nessie", "v2", *ICEBERG, id="iceberg-suites-v2"),
        pytest.param("nessie", "v1", *ICEBERG, id="iceberg-suites-v1"),
    ],
)
def test_java(classes, run, jars, api, suites, at_least):
    run(classes, jars, suites, at_least, api)


def test_sign_in(classes, tmp_path):
    with serve(tmp_path, flags=["--auth", "on"]) as url:
        properties = {"tarn.url": url, "tarn.secret": tmp_path / "data" / "admin-secret"}
        path = junit.path_of(classes, "nessie")
        results = junit.launch(path, ["SignInTests"], properties, tmp_path / "reports")
    assert not junit.judge(results, {}, 2)


def test_nessies_own_suite(run, url, tmp_path):
    run_tarn(url, "catalog", "set", "--unchecked-pointers", "accept")  # It makes up its pointers.
    junit.build(tmp_path / "classes", "suite", "nessie-suite")
    run(tmp_path / "classes", "nessie-suite", ["NessieSuite"], 188, "both")


def test_spark_extensions(run, tmp_path):
    junit.build(tmp_path / "classes", "spark", "nessie-spark")
    run(tmp_path / "classes", "nessie-spark", ["SparkExtensionTests"], 3, "both")
