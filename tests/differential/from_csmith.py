"""Turns a Csmith program into a class, so that each iteration has its own copy of the globals."""

import re
import subprocess
import tempfile

COMMON = ["--lang-cpp", "--cpp11", "--no-argc", "--max-funcs", "3", "--max-array-dim", "2", "--max-block-depth", "3"]
VARIANTS = [[], ["--no-volatiles"], ["--no-volatiles", "--max-pointer-depth", "1"], ["--no-pointers"]]


def generate(seed):
    """A namespace's contents, with `run`."""
    with tempfile.TemporaryDirectory() as folder:  # Csmith leaves a file where it runs
        command = ["csmith", "--seed", str(seed), *COMMON, *VARIANTS[seed % len(VARIANTS)]]
        text = subprocess.check_output(command, cwd=folder, text=True)
    text = text[text.index("/* --- Struct/Union") :]
    types, rest = text.split("/* --- GLOBAL VARIABLES --- */")
    members = re.sub(r"/\* --- FORWARD DECLARATIONS.*?/\* --- FUNCTIONS --- \*/", "", rest, flags=re.DOTALL)
    members = re.sub(r"(?m)^static |if \(print_hash_value\) printf.*", "", members)
    return f"""{types}
struct program : csmith_base {{ {members}
}};
void run(data& d, bool is_serial) {{
  const auto body = [&](int i) {{
    program own;
    own.main();
    d.sums[i] = own.crc32_context;
  }};
  RUN_LOOP(0, 2, body);
}}"""
