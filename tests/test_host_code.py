"""What the plugin adds to ordinary code: the list of globals, and notes of pointers that escape."""

from pathlib import Path

import pytest
from conftest import BUILD, CLANGXX, PROGRAMS, run

FOLDER = PROGRAMS / "host_code"
PLAIN_CLANG = [CLANGXX, "-std=c++20"]


def build(folder: Path, flags: str, *foreign_flags: str) -> Path:
    plugin = f"-fpass-plugin={BUILD / 'lib' / 'ferry-plugin.so'}"
    run(*PLAIN_CLANG, *foreign_flags, "-c", FOLDER / "foreign.cpp", cwd=folder)
    run(
        *PLAIN_CLANG,
        plugin,
        *flags.split(),
        FOLDER / "main.cpp",
        FOLDER / "built.cpp",
        "foreign.o",
        "-o",
        "app",
        cwd=folder,
    )
    return folder / "app"


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -fno-pie -no-pie -fdata-sections -Wl,--gc-sections"])
def test_globals_are_listed_and_only_foreign_calls_note_pointers(tmp_path: Path, flags: str) -> None:
    assert run(build(tmp_path, flags)).stdout.splitlines() == [
        "registered",
        "inline: 132",
        "constant: 16",
        "single:",
        "0",
        "escaped direct",
        "escaped indirect to foreign",
        "escaped large",
        "escaped large",
        "large: 73728",
        "unregistered",
    ]


def test_a_program_needs_no_heap_and_the_list_keeps_no_unused_global(tmp_path: Path) -> None:
    app = build(tmp_path, "-O2 -fuse-ld=lld -fdata-sections -Wl,--gc-sections", "-DWITHOUT_HEAP")
    assert run(app).stdout == "inline:\nconstant:\nsingle:\n0\nlarge:\n"
    symbols = run("nm", app).stdout.split()
    assert "large" in symbols
    assert "unused" not in symbols
