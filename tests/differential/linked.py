"""A seeded generator of bodies over linked data, with indirect calls, recursion, scratch memory and a second file.

A program has two rows of slots of one random type. Iteration i reads any slot of `in` and writes slot i of `out`. The
loop is called three times, and in between the host changes the data, replaces parts of it, or swaps the rows.
"""

import random
import re

from bodies import INTEGERS
from linked_helpers import RECURSIONS, SCRATCH, TABLES
from linked_types import HOLDERS, LEAVES

PADS = ["", "", "char pad$n;", "double pad$n;", "u16 pad$n[3];", "void* pad$n = nullptr;", 'const char* pad$n = "x";']
# How the rows are declared, and how they are made.
ROWS = [
    ("std::vector<type_T> in, out;", "in = std::vector<type_T>(n); out = std::vector<type_T>(n);"),
    ("std::vector<type_T> in, out;", "in = std::vector<type_T>(n); out = std::vector<type_T>(n);"),
    ("type_T* in; type_T* out;", "in = h.make<type_T>(n); out = h.make<type_T>(n);"),
    ("type_T* in; type_T* out;", "in = h.make<type_T>(2 * n); out = in + n;"),
    ("std::unique_ptr<type_T[]> in, out;", "in.reset(new type_T[n]()); out.reset(new type_T[n]());"),
]
# Four cells for each slot. Those of 20,000 are a block that may stay on a device.
CELLS = [
    ("std::vector<u32> in_cells, out_cells;", "in_cells.assign(<<4 * n|20000>>, 1); out_cells = in_cells;"),
    ("u32* in_cells; u32* out_cells;", "in_cells = h.make<u32>(<<8 * n|20000>>); out_cells = in_cells + 4 * n;"),
    (
        "std::array<u32, 8 * host::most_slots> all_cells; u32* in_cells; u32* out_cells;",
        "all_cells = {}; in_cells = all_cells.data(); out_cells = in_cells + 4 * n;",
    ),
]
CONDITIONS = ["i & 1", "a & 4", "b % 3 == 0", "i + 3 < n", "call == 1"]
KEYS = ["a", "b", "u32(i)", "(a + b)", "(b >> 3)", "(i * 7u + $k)", "(a ^ call)"]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = iter(range(1, 10**6))
        self.declarations = ["struct word { u32 bits; };"]
        self.files = ([], [])
        self.share_elsewhere = self.random.choice([0, 0, 0.4, 1])
        self.holders_left = self.random.choice([1, 2, 2, 3, 4, 5])

    def fill(self, text, **numbers):
        """Makes the random choices, innermost first, and numbers the names."""
        choice = self.random.choice
        innermost = re.compile(r"<<(?!<)((?:(?!<<|>>).)*)>>", re.DOTALL)
        while innermost.search(text):
            text = innermost.sub(lambda found: choice(found[1].split("|")), text)
        text = re.sub(r"\$pad", lambda _: choice(PADS).replace("$n", str(next(self.numbers))), text)
        text = re.sub(r"\$int", lambda _: choice(INTEGERS), text)
        text = re.sub(r"\$k", lambda _: str(self.random.randrange(2, 30)), text)
        return re.sub(r"_([TAB])\b", lambda found: f"_{numbers[found[1]]}", text)

    def choose_file(self):
        return self.files[self.random.random() < self.share_elsewhere]

    def define(self, functions, numbers, file=None, are_declared=False):
        for signature, body in functions:
            head = self.fill(signature, **numbers)
            if not are_declared:
                self.declarations.append(f"{head};")
            chosen = self.choose_file() if file is None else file
            chosen.append(f"{head} {{ {self.fill(body, **numbers)} }}")

    def add_type(self, depth=0, may_alias=True):
        """Returns its number."""
        is_holder = self.holders_left > 0 and self.random.random() < [0.97, 0.7, 0.55, 0.4, 0][depth]
        self.holders_left -= is_holder
        weights = {
            form: weight for form, weight in (HOLDERS if is_holder else LEAVES).items() if may_alias or not form.aliases
        }
        (form,) = self.random.choices(list(weights), list(weights.values()))
        inner = [letter for letter in "AB" if f"type_{letter}" in form.declaration]
        numbers = {letter: self.add_type(depth + 1, may_alias and not form.is_shared) for letter in inner}
        numbers["T"] = next(self.numbers)
        self.declarations.append(self.fill(form.declaration, **numbers))
        functions = [
            ("void grow_T(type_T& x, host& h)", form.grow),
            ("void walk_T(type_T& x, host& h)", f"if (h.edits()) grow_T(x, h); {form.walk}"),
            ("u32 read_T(const type_T& x, u32 k)", form.read),
            ("void write_T(type_T& x, u32 k, u32 v)", form.write),
        ]
        self.define([*form.helpers, *functions], numbers)
        self.define(form.members, numbers, are_declared=True)
        return numbers["T"]

    def add_helper(self):
        """Returns its number."""
        helper = self.random.choice(self.random.choice([RECURSIONS, RECURSIONS, SCRATCH, SCRATCH, TABLES]))
        numbers = {"T": next(self.numbers)}
        self.declarations.append(self.fill(helper.declaration, **numbers))
        self.define(helper.helpers, numbers)
        file = self.choose_file()
        file.append(self.fill(helper.statics, **numbers))
        own = [("u32 helper_T(u32 a, u32 b)", helper.body), ("void change_T(host& h)", helper.change)]
        self.define(own, numbers, file)
        return numbers["T"]

    def statements(self, helpers, has_tally):
        choice = self.random.choice

        def key():
            return choice(KEYS)

        def slot():
            return choice([f"in[{key()} % n]", "in[i]", "in[n - 1 - i]", "in[0]"])

        def optional():
            return choice([
                f"b ^= read_T(out[i], {key()});",
                f"a += read_T({choice(CONDITIONS)} ? {slot()} : out[i], {key()});",
                f"b += read_T({slot()}, {key()});",
                f"write_T(out[i], {key()}, {key()});",
                f"a += in_cells[{key()} % (4 * n)];",
                f"out_cells[4 * i + {key()} % 4] <<=|+=>> {key()};",
                "b += out_cells[4 * i + <<0|1|2|3>>];",
            ])  # fmt: skip

        lines = [f"a = a * 3 + read_T({slot()}, {key()});", *(optional() for _ in range(self.random.randrange(4)))]
        lines += [f"write_T(out[i], {key()}, {key()});"] * (self.random.random() < 0.8)
        lines += [f"b += helper_{number}({key()}, {key()});" for number in helpers]
        lines += [f"tally[{key()} % 3][{key()} % 2] += {key()};"] * has_tally
        self.random.shuffle(lines)
        frames = ["{}"] * 5 + [f"if ({choice(CONDITIONS)}) {{{{ {{}} }}}}", "for (int j = i % 3; j > 0; --j) {{ {} }}"]
        return "\n      ".join(choice(frames).format(line) for line in lines)

    def text(self):
        choice = self.random.choice
        slot_type = self.add_type()
        helpers = [self.add_helper() for _ in range(choice([0, 0, 1, 1, 2]))]
        has_tally = self.random.random() < 0.12
        (rows, make_rows), (cells, make_cells) = choice(ROWS), choice(CELLS)
        variables = f"{rows} {cells} u32** tally;"
        place = choice(["local", "local", "member", "global"])
        statements = self.statements(helpers, has_tally)
        loop = choice(["h.for_each(n, body);"] * 5 + ["h.note(h.sum(n, body));"])
        steps = f"""
  {variables * (place == "local")}
  const int n = 1 + h.below(host::most_slots);
  std::vector<u32> results(n);
  {make_rows} {make_cells}
  tally = h.make<u32*>(3);
  for (int k = 0; k < 3; ++k) tally[k] = h.make<u32>(2);
  const auto each_slot = [&](void (*visit)(type_T&, host&)) {{
    for (int k = 0; k < n; ++k) {{
      h.cells = &in_cells[4 * k]; visit(in[k], h);
      h.cells = &out_cells[4 * k]; visit(out[k], h);
    }}
  }};
  each_slot(grow_T);
  for (int call = 0; call < 3; ++call) {{
    {" ".join(f"change_{number}(h);" for number in helpers)}
    const auto body = [&](int i) {{
      u32 a = i * 0x9e3779b9u + call, b = results[i];
      {statements}
      return results[i] = a + 3 * b;
    }};
    {loop}
    if (call == 2 or h.below(2)) {{
      for (u32 each : results) h.note(each);
      h.check("the results", call);
      for (int k = 0; k < 4 * n; ++k) h.note(in_cells[k] * 3 + out_cells[k]);
      for (int k = 0; k < 6; ++k) h.note(tally[k / 2][k % 2]);
      h.check("the cells", call);
      each_slot(walk_T);
      h.check("the slots", call);
    }}
    if (h.below(4)) h.changing([&] {{ each_slot(walk_T); }});
    if (h.below(2)) {{ std::swap(in, out); std::swap(in_cells, out_cells); }}
  }}
"""
        run = {
            "local": f"void run(host& h) {{{steps}}}",
            "member": f"struct world {{ $pad {variables} void run(host& h) {{{steps}}} }};\n"
            "void run(host& h) { <<world{}.|std::make_unique<world>()-> >>run(h); }",
            "global": f"{variables}\nvoid run(host& h) {{{steps}}}",
        }[place]
        first, second = ("\n".join(filter(None, file)) for file in self.files)
        declarations = "\n".join(filter(None, self.declarations))
        return (
            f"{declarations}\n#ifndef IS_FIRST_FILE\n{second}\n#endif\n"
            f"#ifndef IS_SECOND_FILE\n{first}\n{self.fill(run, T=slot_type)}\n#endif\n"
        )


def generate(seed):
    """A namespace's contents, with `run`. It is included in both files, or once with neither macro."""
    return Program(seed).text()
