"""Launches Java tests, and judges their results against the list of those known to fail."""

import os
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from clients.server import jars

HERE = Path(__file__).parent
TIMEOUT_SECONDS = 900
JVM_FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

# Maps a test, as Class.method, to its stack trace, or to None if it passed. Skipped tests are left out.
Results = Mapping[str, str | None]


def build(classes: Path) -> None:
    """Compiles the tests into classes."""
    flags = [*(f"-J{flag}" for flag in JVM_FLAGS), "-encoding", "UTF-8", "-proc:none"]
    sources = sorted((HERE / "java").glob("*.java"))
    subprocess.run(["javac", *flags, "-cp", path_of(classes, "nessie"), "-d", classes, *sources], check=True)


def path_of(classes: Path, libraries: str) -> str:
    return os.pathsep.join(map(str, [classes, *jars(libraries)]))


def launch(classpath: str, suites: Sequence[str], properties: Mapping[str, object], reports: Path) -> Results:
    command = [
        *("java", *JVM_FLAGS, "-cp", classpath),
        *(f"-D{name}={value}" for name, value in properties.items()),
        *("org.junit.platform.console.ConsoleLauncher", "execute", "--include-classname=.*"),
        *("--disable-banner", "--details=none", f"--reports-dir={reports}"),
        *(f"--select-class=tarn.{suite}" for suite in suites),
    ]
    # Listed tests fail, so the exit status says nothing. A crash leaves no report.
    subprocess.run(command, stdout=subprocess.DEVNULL, timeout=TIMEOUT_SECONDS, check=False)
    results: dict[str, str | None] = {}
    for case in ElementTree.parse(reports / "TEST-junit-jupiter.xml").iter("testcase"):
        if case.find("skipped") is None:
            name = (
                case.attrib["classname"].removeprefix("tarn.") + "." + case.attrib["name"].removesuffix("()")
            )
            faults = [*case.findall("failure"), *case.findall("error")]
            results[name] = (faults[0].text or "no stack trace") if faults else None
    return results


def known_failures() -> dict[str, dict[str, str]]:
    """Maps each listed test to its `reason`, and to the text that it `fails-with`."""
    groups = tomllib.loads((HERE / "known-failures.toml").read_text())["failure"]
    return {test: group for group in groups for test in group["tests"]}


def judge(results: Results, known: Mapping[str, Mapping[str, str]], at_least: int) -> list[str]:
    """Returns all that is wrong with the results."""
    faults = [f"{test} is listed but did not run" for test in known if test not in results]
    for test, trace in results.items():
        if trace is None and test in known:
            faults.append(f"{test} is listed but passed")
        elif trace is not None and (test not in known or known[test]["fails-with"] not in trace):
            faults.append(f"{test} failed:\n{_without_frameworks(trace)}")
    if len(results) < at_least:
        faults.append(f"{len(results)} tests ran, not the {at_least} expected")
    return faults


def _without_frameworks(trace: str) -> str:
    frameworks = ("at org.junit.", "at org.assertj.", "at java.base/", "at jdk.")
    return "\n".join(line for line in trace.splitlines() if not line.strip().startswith(frameworks))
