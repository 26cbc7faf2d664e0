"""Launches Java tests, and judges their results against the list of those known to fail."""

import os
import re
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from clients.server import jars

HERE = Path(__file__).parent
TIMEOUT_SECONDS = 900
JVM_FLAGS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
OPENED_FOR_SPARK = ["java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch"]

# Maps a test, as Class.method, to its stack trace, or to None if it passed. Skipped tests are left out.
Results = Mapping[str, str | None]


def build(classes: Path, directory: str = "java", libraries: str = "nessie") -> None:
    """Compiles the tests in directory into classes."""
    flags = [*(f"-J{flag}" for flag in JVM_FLAGS), "-encoding", "UTF-8", "-proc:none"]
    sources = sorted((HERE / directory).glob("*.java"))
    subprocess.run(["javac", *flags, "-cp", path_of(classes, libraries), "-d", classes, *sources], check=True)


def path_of(classes: Path, libraries: str) -> str:
    return os.pathsep.join(map(str, [classes, *jars(libraries)]))


def launch(classpath: str, suites: Sequence[str], properties: Mapping[str, object], reports: Path) -> Results:
    command = [
        *("java", *JVM_FLAGS, "-cp", classpath),
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_FOR_SPARK),
        *(f"-D{name}={value}" for name, value in properties.items()),
        *("org.junit.platform.console.ConsoleLauncher", "execute", "--include-classname=.*"),
        *("--disable-banner", "--details=none", f"--reports-dir={reports}"),
        *(f"--select-class=tarn.{suite}" for suite in suites),
    ]
    # Listed tests fail, so the exit status says nothing. A crash leaves no report.
    subprocess.run(command, stdout=subprocess.DEVNULL, timeout=TIMEOUT_SECONDS, check=False)
    results: dict[str, str | None] = {}
    for report in reports.glob("TEST-*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            if case.find("skipped") is None:
                faults = [*case.findall("failure"), *case.findall("error")]
                results[_name_of(case)] = (faults[0].text or "no stack trace") if faults else None
    return results


def _name_of(case: ElementTree.Element) -> str:
    """Returns Class.method, then a parameterized test's [number], then the version in Nessie's suite."""
    suite = re.search(r"\[class:tarn\.(\w+)]", identity := case.findtext("system-out", ""))
    version = re.search(r"\[nessie-api:(\w+)]", identity)
    method = re.sub(r"\(.*\)", "", case.attrib["name"])
    return f"{suite[1] if suite else ''}.{method}" + (f" {version[1]}" if version else "")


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
