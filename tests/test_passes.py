"""The compiler's passes, with IR in and FileCheck out. A file's RUN lines give the arguments of run_passes."""

import os
import re
import subprocess

import pytest
from conftest import BUILD, CLANG_VERSION, ROOT

FILES = sorted((ROOT / "tests" / "passes").glob("*.ll"))


def pipe(text, *command):
    environment = os.environ | {"FERRY_DUMP": ""}
    return subprocess.run(command, input=text, env=environment, capture_output=True, encoding="utf-8", timeout=60)


def run_passes(text, *arguments):
    return pipe(text, BUILD / "bin" / "run_passes", *arguments)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_pass(path):
    text = path.read_text(encoding="utf-8")
    runs = re.findall(r"(?m)^; RUN(?:\((\w+)\))?: (.+)", text)
    assert runs
    for prefix, arguments in runs:
        made = run_passes(text, *arguments.split())
        assert made.returncode == 0, made.stderr
        checked = pipe(made.stdout, f"FileCheck-{CLANG_VERSION}", path, f"--check-prefix={prefix or 'CHECK'}")
        assert checked.returncode == 0, checked.stderr


def test_an_unknown_pass_is_an_error():
    failed = run_passes("", "flaten")
    assert failed.returncode == 1
    assert "no pass is named 'flaten'" in failed.stderr


def test_the_verifier_names_the_pass_that_broke_the_ir():
    failed = run_passes("define void @hook(ptr %closure, i64 %i) { ret void }", "tidy", "drop_terminator", "tidy")
    assert failed.returncode == 1
    assert "the IR is invalid after drop_terminator" in failed.stderr
