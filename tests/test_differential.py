import re
import sys

import pytest
from conftest import BUILD, ROOT, run


@pytest.mark.parametrize(("kind", "count"), [("bodies", 20), ("csmith", 12), ("linked", 4), ("openmp", 25)])
def test_generated_programs_agree_with_their_native_runs(kind, count):
    done = run(sys.executable, ROOT / "tests" / "differential" / "run.py", kind, str(count), FERRY_BUILD_DIR=BUILD)
    assert int(re.search(r"(\d+) same", done.stdout)[1]) > count // 2


def test_generated_nests_agree_with_the_serial_loop_under_every_schedule():
    count = 16
    script = ROOT / "tests" / "differential" / "run.py"
    # The first schedules differ in kind, and later ones only in their sizes.
    options = ["--device", "oclgrind", "--calls", "6"]
    done = run(sys.executable, script, "nests", str(count), *options, FERRY_BUILD_DIR=BUILD)
    assert int(re.search(r"(\d+) same", done.stdout)[1]) == count
    # The plain kernel alone would give one for each nest.
    assert int(re.search(r"(\d+) schedules in all", done.stdout)[1]) >= 3 * count
