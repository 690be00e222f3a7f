"""Generated functions give the same in the interpreter, C99, OpenCL, Node and a loop."""

import numpy as np
from conftest import in_node, load, outcome
from hypothesis import given, settings
from hypothesis import strategies as st

import ferry
import ocl

INPUTS = [(a, b, x) for a, b in [(-11, 4), (11, -4), (-12, 4), (7, 7), (0, 3), (5, 0), (1, -1)] for x in (-2.25, 0.5)]


def filled(templates, **parts):
    """One of the templates, with each `{name}` drawn anew."""

    @st.composite
    def draw_one(draw):
        first, *rest = draw(st.sampled_from(templates)).split("{")
        return first + "".join(draw(parts[piece[0]]) + piece[2:] for piece in rest)

    return draw_one()


def integers(depth):
    if depth == 0:
        return st.sampled_from(["a", "b", "m", "n", "1", "2", "7", "(-3)"])
    operators = ["({i} " + symbol + " {i})" for symbol in ("+", "-", "*", "//", "%", "&", "|", "^", "and", "or")]
    others = [
        "(-{i})",
        "(~{i})",
        "abs({i})",
        "min({i}, {i})",
        "max({i}, {i}, {i})",
        "({i} if {c} else {i})",
        "({c} + 0)",
    ]
    others += [
        "({i} % 9) ** ({i} % 4)",
        "({i} << {i} % 5)",
        "({i} >> {i} % 70)",
        "table[{i} % 8 - 4]",
        "helper({i}, {i})",
    ]
    others += ["int({r})", "math.floor({r})", "round({r})", "divmod({i}, 5)[{i} % 2]"]
    return st.one_of(
        integers(0), filled(operators + others, i=integers(depth - 1), c=conditions(depth - 1), r=reals(depth - 1))
    )


def reals(depth):
    if depth == 0:
        return st.sampled_from(["x", "y", "0.75", "(-1.5)"])
    templates = [
        "({r} + {i})",
        "({r} - {r})",
        "({i} * {r})",
        "({i} / {i})",
        "({r} / 3)",
        "({r} // 0.75)",
        "({r} % -1.25)",
    ]
    templates += [
        "({r} or {r})",
        "abs({r})",
        "max({r}, {r})",
        "math.sqrt(abs({r}))",
        "({r} if {c} else {r})",
        "({r}) ** 2",
    ]
    return filled(templates, i=integers(depth - 1), c=conditions(depth - 1), r=reals(depth - 1))


def conditions(depth):
    templates = ["({i} < {i} <= {i})", "({i} == {i})", "({r} > {i} != {i})", "(not {i})", "({i} in (1, 7, {i}))"]
    templates += ["({i} >= 0 and {r} < 1 or {i} != 2)"]
    return filled(templates, i=integers(depth), r=reals(depth))


def block(depth):
    simple = ["m = {i} % 99", "m, n = n, {i} % 99", "n += {i} % 9", "m //= 2", "y = {r} % 50.0", "y -= {i} % 9"]
    simple += ["table[{i} % 8 - 4] += 3", "m = n = {i} % 99", "table[0], table[-1] = table[-1], table[0]"]
    nested = ["if {c}:{b}\nelif {c}:{b}\nelse:{b}", "if {c}:\n    return y + {i}", "for n in range({i} % 5):{b}"]
    nested += ["for k in range(b, a, {i} % 3 * 3 - 4):{b}\n    if {c}:\n        break\n    m += k\nelse:{b}"]
    nested += ["k = 0\nwhile k < 3:\n    k += 1\n    if {c}:\n        continue\n    m -= k\nelse:{b}"]
    statement = filled(
        simple + nested * depth, i=integers(2), r=reals(2), c=conditions(1), b=block(depth - 1) if depth else None
    )
    return st.lists(statement, min_size=1, max_size=3).map(
        lambda lines: "\n".join(["", *lines]).replace("\n", "\n    ")
    )


def module_of(bodies):
    start = "\n    m, n, y = a, b, x\n    table = [3, a, -4, b]"
    end = "\n    return m + 100 * n + y + table[0] + 7 * table[-1]\n"
    functions = [f"def f{k}(a: int, b: int, x: float):{start}{body}{end}" for k, body in enumerate(bodies)]
    choices = "".join(f"\n    if which == {k}:\n        return f{k}(a, b, x)" for k in range(len(bodies)))
    helper = "import math\ndef helper(p, q):\n    return p - q if p > q else q % 5\n"
    return helper + "".join(functions) + f"def choose(which: int, a: int, b: int, x: float):{choices}\n    return 0.0\n"


@settings(max_examples=6)
@given(bodies=st.lists(block(1), min_size=10, max_size=10))
def test_all_targets_agree_with_the_interpreter(tmp_path, bodies):
    choose = load(tmp_path / "generated.py", module_of(bodies)).choose
    cases = [(which, *given) for which in range(len(bodies)) for given in INPUTS]
    wanted = [outcome(choose, *case) for case in cases]

    c99, js, device = ocl.Compiler(), ocl.Compiler(ocl.JavaScriptHandler()), ocl.Device("opencl")
    c99.define()(choose)
    native = c99.compile().choose
    assert [outcome(native, *case) for case in cases] == wanted
    js.define()(choose)
    assert in_node(js.convert(), [("choose", case) for case in cases]) == wanted

    rows = np.array([case for case, result in zip(cases, wanted, strict=True) if not isinstance(result, str)]).ravel()
    results = [result for result in wanted if not isinstance(result, str)]
    if not results:
        return

    def body(i, rows, out):
        out[i] = choose(int(rows[4 * i]), int(rows[4 * i + 1]), int(rows[4 * i + 2]), float(rows[4 * i + 3]))

    @device.compiler.define_kernel(rows="global:ptr_double", out="global:ptr_double")
    def each(rows, out):
        body(get_global_id(0), rows, out)

    out = device.buffer(size=8 * len(results))
    device.compile().each(device.queue, [len(results)], None, device.buffer(rows), out)
    assert device.retrieve(out, dtype=np.float64).tolist() == results
    looped = np.zeros(len(results))
    ferry.parallel_for(0, len(results), body, rows, looped, device="host")
    assert looped.tolist() == results
