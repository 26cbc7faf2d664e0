"""Runs Iceberg's REST Compatibility Kit, with no test excluded, and our own Java tests.

Without --url it starts bin/tarn. A server named by --url must share this machine's disk, allow
locations under file:///tmp, and hold none of the namespaces ns, newdb, ns1, ns2 and other_ns.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from clients.server import jars, serve

# The kit hard-codes table locations under this directory.
KIT_DIRECTORY = "/tmp"
TIMEOUT_SECONDS = 900
FLAGS = {
    "rck.local": "false",
    "rck.requires-namespace-create": "true",
    "rck.supports-names-with-dot": "true",
    "rck.supports-variant": "true",
    "org.slf4j.simpleLogger.defaultLogLevel": "error",
}


@dataclass(frozen=True)
class Suite:
    name: str
    jars: str
    # A test that skips itself, or is never found, must not pass for a success.
    must_pass: int
    source: Path | None = None
    # It reads the metrics of the one node that it talks to, which a server named by --url may not be.
    needs_own_server: bool = False


# The kit goes last, because it alone does not leave the catalog as it found it.
SUITES = [
    Suite("CacheTests", "kit-newest", 2, Path(__file__).with_name("CacheTests.java"), needs_own_server=True),
    Suite("FullSuite", "kit-newest", 155, Path(__file__).with_name("FullSuite.java")),
    Suite("NameTests", "kit", 1, Path(__file__).with_name("NameTests.java")),
    Suite("RESTCompatibilityKitSuite", "kit", 147),
]


def launch(suite: Suite, url: str, warehouse: str, scratch: Path) -> int:
    """Runs the suite, leaving its reports in scratch, and returns JUnit's exit status."""
    classpath = os.pathsep.join(map(str, [scratch, *jars(suite.jars)]))
    if suite.source:
        subprocess.run(["javac", "-cp", classpath, "-d", str(scratch), str(suite.source)], check=True)
    properties = {**FLAGS, "uri": url, "warehouse": warehouse, "java.io.tmpdir": str(scratch)}
    command = [
        *("java", "-XX:TieredStopAtLevel=1", "-cp", classpath),
        *(f"-D{name}={value}" for name, value in properties.items()),
        *("org.junit.platform.console.ConsoleLauncher", "execute"),
        *("--disable-banner", "--disable-ansi-colors", "--details=none", f"--reports-dir={scratch}"),
        f"--select-class=org.apache.iceberg.rest.{suite.name}",
    ]
    # The kit reads CATALOG_* variables as client settings.
    env = {name: value for name, value in os.environ.items() if not name.startswith("CATALOG_")}
    return subprocess.run(command, env=env, timeout=TIMEOUT_SECONDS, check=False).returncode


def judge(suite: Suite, reports: Path) -> bool:
    """Prints what the suite's reports say, and returns whether that is good enough."""
    passed = failed = skipped = 0
    for report in reports.glob("TEST-*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            if case.find("failure") is not None or case.find("error") is not None:
                failed += 1
            elif case.find("skipped") is not None:
                skipped += 1
                print(f"  skipped by Iceberg: {case.get('name')}")
            else:
                passed += 1
    print(f"{suite.name}: {passed} passed, {failed} failed, {skipped} skipped", flush=True)
    if passed < suite.must_pass:
        print(f"{suite.name} must pass at least {suite.must_pass} tests", file=sys.stderr)
    return failed == 0 and passed >= suite.must_pass


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", help="the Iceberg REST URL of a running server")
    parser.add_argument("--warehouse", default="lake", help="the catalog to test (default: lake)")
    args = parser.parse_args()

    good = True
    with (
        tempfile.TemporaryDirectory(prefix="tarn-kit-", dir=KIT_DIRECTORY) as directory,
        nullcontext(args.url) if args.url else serve(Path(directory), [f"file://{KIT_DIRECTORY}"]) as url,
    ):
        for suite in SUITES:
            if args.url and suite.needs_own_server:
                continue
            scratch = Path(directory, suite.name)
            scratch.mkdir()
            status = launch(suite, url, args.warehouse, scratch)
            good &= judge(suite, scratch) and status == 0
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
