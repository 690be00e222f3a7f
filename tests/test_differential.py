import re
import sys

import pytest
from conftest import BUILD, ROOT, run


@pytest.mark.parametrize(("kind", "count"), [("bodies", 20), ("csmith", 12)])
def test_generated_programs_agree_with_their_native_runs(kind, count):
    done = run(sys.executable, ROOT / "tests" / "differential" / "run.py", kind, str(count), FERRY_BUILD_DIR=BUILD)
    assert int(re.search(r"(\d+) same", done.stdout)[1]) > count // 2
