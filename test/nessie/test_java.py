"""Iceberg's NessieCatalog and Nessie's Java client. The tests themselves are in java/."""

import pytest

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
def test_java(classes, url, binary, files, tmp_path, capsys, jars, api, suites, at_least):
    properties = {
        "tarn.url": url,
        "tarn.api": api,
        "tarn.files": files.as_uri(),
        "tarn.binary": binary,
        "java.io.tmpdir": files,
        "org.slf4j.simpleLogger.defaultLogLevel": "off",
    }
    results = junit.launch(junit.path_of(classes, jars), suites, properties, tmp_path / "reports")
    known = {test: entry for test, entry in junit.known_failures().items() if test.split(".")[0] in suites}

    with capsys.disabled():
        passed = sum(trace is None for trace in results.values())
        print(f"\n{', '.join(suites)} ({jars}, {api}): {passed} of {len(results)} passed")
        for test, entry in known.items():
            print(f"  known to fail: {test}. {entry['reason']}")
    if faults := junit.judge(results, known, at_least):
        pytest.fail("\n\n".join(faults), pytrace=False)
