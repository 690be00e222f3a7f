import sys

import pytest
from conftest import ROOT, run


def check_include(folder, user, used):
    (folder / user).parent.mkdir(parents=True)
    (folder / user).write_text(f'#include <vector>\n#include "{used}"\n')
    return run(sys.executable, ROOT / "scripts" / "layers.py", folder, check=False)


@pytest.mark.parametrize(
    ("user", "used"),
    [
        ("support/a.cpp", "runtime/memory/b.hpp"),
        ("runtime/memory/a.hpp", "runtime/call/b.hpp"),
        ("compiler/ir/a.cpp", "compiler/b.hpp"),
        ("plugin/a.cpp", "support/b.hpp"),
        ("unlisted/a.cpp", "module/b.hpp"),
    ],
)
def test_an_include_from_above_or_from_another_stack_is_refused(tmp_path, user, used):
    done = check_include(tmp_path, user, used)
    assert done.returncode == 1
    assert done.stderr.startswith(f"src/{user}:2: {used} is not below")


@pytest.mark.parametrize("used", ["runtime/call/b.hpp", "runtime/memory/b.hpp", "support/os/b.hpp"])
def test_an_include_from_the_same_layer_or_below_passes(tmp_path, used):
    assert check_include(tmp_path, "runtime/call/a.cpp", used).returncode == 0
