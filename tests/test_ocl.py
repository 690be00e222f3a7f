import ast
import math
import subprocess
import sys

import numpy as np
import pytest
from conftest import in_node, load, outcome, run

import ferry
import ocl

RATE = 3


def compiled(*functions, **options):
    c99 = ocl.Compiler()
    for function in functions:
        c99.define()(function)
    return c99.compile(**options)


def javascript(*functions, **options):
    js = ocl.Compiler(ocl.JavaScriptHandler())
    for function in functions:
        js.define()(function)
    return js.convert(**options)


def on_opencl(function, argument):
    device = ocl.Device("opencl")

    @device.compiler.define_kernel()
    def kernel(out: "global:ptr_long", x: int):
        out[0] = function(x)

    out = device.buffer(size=8)
    device.compile().kernel(device.queue, [1], None, out, argument)
    return device.retrieve(out, dtype=np.int64)[0]


def expect_as_interpreted(function, argument):
    name, wanted = function.__name__, function(argument)
    assert getattr(compiled(function), name)(argument) == wanted
    assert on_opencl(function, argument) == wanted
    assert in_node(javascript(function), [(name, [argument])]) == [wanted]


def test_pseudo_functions_give_stand_alone_c(tmp_path):
    c99 = ocl.Compiler()

    @c99.define(a="int", b="int")
    def total(a, b):
        for k in range(count):
            while True:
                break
            if k == 0 or not k > 4 or k is None:
                continue
        c = new_int(a + b)
        printf('%i "??/ \u00e9\\ %s\n', c, label)
        p = new_ptr_int(CAST(prt_int, ADDR(c)))
        unset = new_short()
        unset = a / 2 * 2
        c = REFD(p) + unset
        return c

    text = c99.convert(constants={"count": 10, "label": '"); exit(1); //'})
    assert "int total(int a, int b) {\n    long k;\n    int c;\n    int* p;\n    short unset;\n" in text
    assert "    for (k = 0; k < 10; k += 1) {\n        while (1) {" in text
    assert c99.functions["total"].keys() == {"func", "prefix", "ast", "types", "code"}
    (tmp_path / "a.c").write_text(c99.convert(headers=True) + "int main(void) { return total(7, 5); }")
    subprocess.run(["cc", "-std=c99", "-pedantic", "-Wall", "-Werror", "a.c"], cwd=tmp_path, check=True)
    done = subprocess.run([tmp_path / "a.out"], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (18, '12 "??/ \u00e9\\ "); exit(1); //\n')


def test_each_function_keeps_its_own_types():
    c99 = ocl.Compiler()

    @c99.define(n="int")
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    @c99.define(name="blend", weight="float", first="short")
    def mix(first, weight):
        share = new_float(exp(-fabs(weight)))
        return first * share + factorial(3)

    @c99.define(text="char*", letter="char")
    def count(text, letter):
        found = 0
        for k in range(len(text)):
            found += text[k] == letter or text[k] == "x"
        return found, found > 1, "done"

    @c99.define(thing="PyObject*")
    def same(thing):
        return thing

    native = c99.compile(includes=['#include "math.h"'])
    assert native.factorial(20) == factorial(20) == math.factorial(20)
    assert native.blend(10, 2) == pytest.approx(10 * math.exp(-2) + 6)
    assert native.count("ax\u00e9a", "a") == (3, True, "done")
    assert native.same(native) is native
    with pytest.raises(OverflowError, match=r"'first' of blend .* 40000"):
        native.blend(40000, 1)
    with pytest.raises(TypeError, match="needs an integer"):
        native.factorial(1.5)


def test_arrays_are_passed_for_pointers():
    def scale(a: "ptr_int", factor: int):
        for k in range(len(a)):
            a[k] *= factor

    def window(a: "ptr_double", first: int, stop: int):
        total = a[-1] + a[len(a) / 2] * 0
        for k in range(first, stop):
            total += a[2 * k + 1]
        return total

    native = compiled(scale, window)
    a = np.arange(10, dtype=np.int32)
    native.scale(a[1::3], 10)
    assert a.tolist() == [0, 10, 2, 3, 40, 5, 6, 70, 8, 9]
    values = np.arange(6.0)
    values.flags.writeable = a.flags.writeable = False
    assert [outcome(native.window, values, *span) for span in [(0, 3), (-2, 1), (0, 4)]] == [14, 14, "IndexError"]
    with pytest.raises(ValueError, match="read-only"):
        native.scale(a, 2)
    with pytest.raises(TypeError, match="needs an array of int32, and got float64"):
        native.scale(values, 2)


def test_an_index_that_a_loop_never_computes_may_overflow():
    def search(a: "ptr_long", most: int):
        for k in range(most):
            if a[2 * k] == 0:
                return k
        return -1

    def strided(a: "ptr_long", stride: int, trips: int):
        total = 0
        for k in range(5):
            if k < trips:
                total += a[k * stride]
        return total

    native = compiled(search, strided)
    assert native.search([1, 1, 0], sys.maxsize) == 1
    assert native.strided([7, 8], 2**62, 1) == 7
    with pytest.raises(IndexError):
        native.strided([7, 8], 2**62, 2)  # Its last index wraps round to zero.


def test_a_pointer_keeps_its_length_under_any_name():
    def swapped(a: "ptr_long", b: "ptr_long", k: int):
        a, b = b, a
        other = b
        return a[k] * 100 + other[-1] * 10 + len(other)

    def moved(a: "ptr_long"):
        a += 1
        return len(a)

    native, a, b = compiled(swapped, moved), np.array([1, 2, 3]), np.array([4, 5])
    for k in (-1, 1, 2):
        assert outcome(native.swapped, a, b, k) == outcome(swapped, a, b, k)
    with pytest.raises(TypeError, match="computed pointer has no length"):
        native.moved(a)


def test_a_string_may_be_none():
    def classify(text: str):
        return 2 if text == "a" else 1 if text else 0

    def length(text: str):
        return len(text)

    native = compiled(classify, length)
    assert [native.classify(text) for text in (None, "", "a", "b")] == [0, 0, 2, 1]
    with pytest.raises(TypeError, match="None has no length"):
        native.length(None)


def test_a_failed_check_ends_a_kernels_loop():
    def digits(base):
        rest, count = 100, 0
        while rest > 0:
            rest //= base
            count += 1
        return count

    assert on_opencl(digits, 10) == 3
    with pytest.raises(ZeroDivisionError):
        on_opencl(digits, 0)


def test_a_callee_cannot_replace_its_callers_list():
    def clear(values):
        values = [0, 0]
        return values[0]

    def caller(x: int):
        values = [x, x]
        return clear(values) + values[1]

    with pytest.raises(ferry.TranslationError, match="the caller's list"):
        compiled(caller)


def test_the_interpreter_survives_what_would_crash_c():
    def divide(a: int, b: int):
        return a // b, a % b

    def endless(n: int):
        return endless(n + 1) % 7 + endless(n)

    def positive(n: int):
        assert n > 0, "give a positive number"
        return 2**-1 * n

    native = compiled(divide, endless, positive)
    assert [native.divide(*pair) for pair in [(-11, 4), (11, -4), (-12, 4)]] == [(-3, 1), (-3, -1), (-3, 0)]
    with pytest.raises(OverflowError):
        native.divide(-(2**63), -1)
    with pytest.raises(ZeroDivisionError, match=r"test_ocl.py:\d+"):
        native.divide(1, 0)
    with pytest.raises(RecursionError):
        native.endless(0)
    with pytest.raises(AssertionError, match="give a positive"):
        native.positive(0)
    assert native.positive(3) == 1.5
    with pytest.raises(ZeroDivisionError):
        on_opencl(lambda x: 7 // x, 0)


def test_ctrl_c_stops_a_native_function():
    text = """import ocl, os, signal, threading, time, numpy as np
def computes(flag: "ptr_long"):
    flag[0], x = 1, 0.0
    while x < 3:
        x = x * 0.5 + 1
    return x
def prints(flag: "ptr_long"):
    while flag[0] >= 0:
        flag[0] = 1
        fflush(stdout)
def press(flag):
    while not flag[0]:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
for function in (computes, prints, computes):
    c99, flag = ocl.Compiler(), np.zeros(1, np.int64)
    c99.define()(function)
    threading.Thread(target=press, args=[flag]).start()
    try:
        getattr(c99.compile(), function.__name__)(flag)
    except KeyboardInterrupt:
        print("stopped")"""
    assert run(sys.executable, "-c", text).stdout == "stopped\n" * 3


def test_a_changed_global_is_seen(monkeypatch):
    def price(x: int):
        return x * RATE

    native = compiled(price)
    assert native.price(7) == 21
    monkeypatch.setitem(globals(), "RATE", 8)
    assert native.price(7) == compiled(price).price(7) == 56
    assert compiled(price, constants={"RATE": 2}).price(7) == 14


def test_names_that_the_targets_reserve():
    def dot(x: int):
        local, kernel, half, constant, float4 = 1, 2, 3, 4, 5
        var, function, this, new, typeof = local, kernel, half, constant, float4
        exp, größe, Math = var + function, this + new, typeof
        return exp + größe + Math + math.floor(math.exp(x))

    assert compiled(dot).dot(0) == on_opencl(dot, 0) == in_node(javascript(dot), [("dot", [0])])[0] == 16


def test_a_function_may_be_named_like_one_in_libc():
    def toupper(x):
        return x + 1

    def fadd(a: int, b: int):
        return toupper(a) // b

    def advance(a: int):
        return 1 if a < 1 else 2 * advance(a - 1)

    def ffs(a: int):
        return fadd(a, 3) + 97

    native = compiled(fadd, advance, ffs, includes=["#include <ctype.h>", "#include <strings.h>"])
    assert (native.fadd(-11, 4), native.advance(5), native.ffs(8), on_opencl(ffs, 8)) == (-3, 32, 100, 100)


def bump(a):
    a[0] += 1
    return a[0]


def test_an_operand_runs_even_if_its_value_is_not_needed():
    def touch(a):
        a[0] *= 3

    def unneeded(n: int):
        a = [n]
        total = (bump(a), bump(a))[0] + len((bump(a), 0))
        if touch(a) is None and (bump(a), 0):
            total += 100 * a[0]
        return total

    expect_as_interpreted(unneeded, 1)


def test_operands_with_effects_keep_their_order():
    def sequence(x: int):
        a = [x] * 3
        a[bump(a) % 3] += 5
        return a[0] * 1000 + bump(a) * 100 + bump(a) * 10 + (0 < bump(a) < 9) + a[0] + a[2]

    def digits(first, second, third):
        return first * 100 + second * 10 + third

    def keywords(x: int):
        a = [x]
        return digits(bump(a), third=bump(a), second=bump(a))

    def stores(x: int):
        k, a = [0], [x, 2, 3, 4]
        a[k[0]] += bump(k)
        a[bump(k)] = k[0]
        a[k[0]] = bump(k) + 4
        return a[0] * 1000 + digits(a[1], a[2], a[3])

    def named(x: int):
        a = [x, (x := 0), 5]
        a[x] += (x := 2)
        return digits(a[0], a[1], a[2])

    for function in (sequence, keywords, stores, named):
        expect_as_interpreted(function, 1)


def test_an_inner_loop_may_reuse_the_counter():
    def reused(n: int):
        total = 0
        for k in range(n):
            for k in range(5):  # noqa: B007
                total += 100
            total += k
        return total

    expect_as_interpreted(reused, 2)


def test_a_sequence_is_computed_once():
    def rebound(n: int):
        digits, total = (n, 2, 3), 0
        for x in digits:
            digits = (7, 8, 9)
            total = total * 10 + x
        for x in (total, n):
            n += 1
            total = total * 10 + x
        return total

    def rows(n: int):
        m = [[n, 2], [3, 4]]
        k = total = 0
        for x in m[k]:
            k = 1
            m[0][1] = 5
            total = total * 10 + x
        m[k] = [m[k][1], m[k][0]]
        return total * 100 + m[1][0] * 10 + m[1][1]

    def unpacked(n: int):
        a = [n, 2]
        a[1], a[0] = a
        return a[0] * 10 + a[1]

    def moved(a: "ptr_long", b: "ptr_long"):
        total = 0
        for x in a:
            a = b
            total = total * 10 + x
        return total

    for function in (rebound, rows, unpacked):
        expect_as_interpreted(function, 1)
    assert compiled(moved).moved([1, 2, 3], [7]) == 123


def test_a_loop_cannot_replace_the_list_that_it_goes_through():
    def replaced(n: int):
        a = [n, 2]
        for x in a:
            a = [x, x]
        return a[1]

    with pytest.raises(ferry.TranslationError, match="give the new list another name"):
        compiled(replaced)


def test_a_device_runs_kernels():
    device = ocl.Device("opencl")
    start = np.random.default_rng(1).random((6, 6), np.float32)
    before, after = device.buffer(source=start, mode=device.flags.READ_ONLY), device.buffer(source=start)

    @device.compiler.define_kernel(new="global:ptr_float", old="global:const:ptr_float")
    def smooth(new, old):
        row, column = new_int(get_global_id(0)), get_global_id(1)
        if 0 < row < side - 1 and column != 0 and column != side - 1:
            at = new_int(row * side + column)
            pair = new_float2(CAST(float2, (old[at - 1], old[at + 1])) * 0.5)
            new[at] = 1.0 / 4 * (pair.x + pair.y + old[-1])

    program = device.compile(constants={"side": 6})
    program.smooth(device.queue, [6, 6], None, after, before).wait()
    wanted = start.copy()
    wanted[1:-1, 1:-1] = 0.25 * (start[1:-1, :-2] * 0.5 + start[1:-1, 2:] * 0.5 + start[-1, -1])
    assert np.array_equal(device.retrieve(after, shape=(6, 6)), wanted)
    assert device.retrieve(after, dtype=np.uint8).shape == (144,)
    with pytest.raises(ValueError, match="may write"):
        program.smooth(device.queue, [6, 6], None, before, after)
    program.smooth(device.queue, [6, 6], None, device.buffer(size=8), before)
    with pytest.raises(IndexError, match="outside 'new'"):
        device.queue.finish()

    @device.compiler.define_kernel("smooth", new="global:ptr_float", old="global:const:ptr_float")
    def square(new, old):
        new[get_global_id(0)] = old[side // 2] ** 2

    text = device.compiler.convert(headers=True)
    assert "__kernel void square(__global float* new_, __global const float* old) {" in text
    assert ferry.Program(text).kernel_names == ["square"]
    filling = device.compile(
        "kernel void fill(global int* a, int v) { a[get_global_id(0)] = v + N; }", includes=["#define N 1"]
    )
    filling.fill(device.queue, (36,), (6,), after, np.int32(4))
    assert device.retrieve(after, dtype=np.int32).tolist() == [5] * 36


def test_javascript_has_containers_closures_and_try():
    def words(text, limit=2):
        counts = {"</script>": 0, "__proto__": 1}
        for word in text.split():
            counts[word] = counts.get(word, 0) + 1
        common = [f"{word}:{count}" for word, count in counts.items() if count >= limit]
        return common + sorted(counts)[-2:], text[::-2], "b" in counts, [0] * limit == [0, 0], common[5:] or "empty"

    def counter(start):
        seen = []

        def step(by=1):
            nonlocal start
            start += by
            seen.append(start)

        for add in [lambda k=k: step(k) for k in range(3)]:
            add()
        return seen, seen[-1] << 40

    def guarded(values, index):
        log = []
        try:
            log += [values[index] // values[0]]
        except ZeroDivisionError:
            log.append("zero")
        else:
            log.append("fine")
        finally:
            log.append("end")
        return log

    calls = [(words, ["a b a c"]), (counter, [5]), (guarded, [[2, 7], -1]), (guarded, [[0], 0]), (guarded, [[1], 1])]
    text = javascript(words, counter, guarded)
    wanted = [outcome(function, *arguments) for function, arguments in calls]
    assert in_node(text, [(function.__name__, arguments) for function, arguments in calls]) == [
        list(each) if isinstance(each, tuple) else each for each in wanted
    ]
    assert "</script>" not in text


def test_javascript_keeps_pythons_meaning():
    def optional(x=None):
        return x - 1 if x else "none"

    def orders(a, b):
        return [a < b, a >= b]

    def texts(s):
        return [s.replace("a", "$&"), s.replace("a", "", 1), s.strip("a "), s.split(None, 1), s.split("a", 1)]

    def place(s, part):
        return s.index(part, 2)

    def number(s, base):
        return int(s, base)

    def late():
        getters = []
        for k in range(3):
            getters.append(lambda: k)  # noqa: B023
        return getters[0]()

    calls = [(optional, []), (optional, [3]), (orders, [[9, 1], [10]]), (orders, [2, 2]), (late, [])]
    calls += [(texts, [s]) for s in (" a banana  a ", "", "aaa")] + [(place, ["banana", part]) for part in "ab"]
    calls += [(number, given) for given in (["-0xFf", 16], ["101", 2], ["12", 2], ["", 10])]
    text = javascript(optional, orders, texts, place, number, late)
    got = in_node(text, [(function.__name__, arguments) for function, arguments in calls])
    assert got == [outcome(function, *arguments) for function, arguments in calls]


def test_javascript_passes_its_own_names_through():
    def main():
        sizes = new(Array(1, 2))
        label = new_let("caught ")

        def attempt():
            try:
                missing()
            except e:
                log.push(label + e.name)

        library("button").click(lambda: attempt())
        library("list").append(sizes[1])

    text = javascript(main, call="main")
    assert "var main = function() {" in text
    library = "var log = []; var library = () => ({click: f => f(), append: x => log.push(x)});\n"
    assert in_node(library + text, [("() => log", [])]) == [["caught ReferenceError", 2]]
    with pytest.raises(NotImplementedError):
        ocl.Compiler(ocl.JavaScriptHandler()).compile()


def test_a_handler_can_be_extended():
    class Shouting(ocl.C99Handler):
        def is_Return(self, node, *rest):
            return f"    return /* loudly */ {self.t(node.value)};"

    handler = Shouting()
    handler.substitutions["LIMIT"] = "4 + 5"
    handler.special_functions["TWICE"] = lambda arguments: f"(2 * {arguments[0]})"
    text = handler.convert(ast.parse("def f(x):\n    return new_int(TWICE(x) * LIMIT)"), {"x": "int"}, "static")
    assert text == "static int f(int x) {\n    return /* loudly */ (int)((2 * x) * (4 + 5));\n}\n"
    assert handler.make_types({"a": "local:const:ptr_int"}) == {"a": "__local const int*"}


@pytest.mark.parametrize(
    ("line", "marked", "cure"),
    [
        ("y = {1: 2}", "{1: 2}", "cannot express a dict"),
        ("é = 1; y = mystery(x)", "y", "y = new_float"),
        ("y = p[x * 0.5]", "x * 0.5", "use int()"),
        ("y = 1; x and (y := p); x = y", "y", "use another name"),
        ("p[0] = x * 2**70", "x * 2**70", "does not fit 64 bits"),
        ("y = p[-1]", "p[-1]", "pass the length"),
        ("y = z; z = y", "z", "assign it first"),
        ("print(x)", "print(x)", "call printf"),
        ("y: 'int; evil()' = 1", "'int; evil()'", "is no type"),
    ],
)
def test_a_refusal_has_the_place_and_the_cure(tmp_path, line, marked, cure):
    path = tmp_path / "mes données.py"
    module = load(path, f"def f(x: int, p: 'ptr_int'):\n    {line}\n", encoding="utf-8-sig", newline="\r\n")
    c99 = ocl.Compiler()
    c99.define()(module.f)
    with pytest.raises(ferry.TranslationError) as refused:
        c99.convert()
    message, shown, caret = str(refused.value).splitlines()
    assert message.startswith(f"{path}:2: ")
    assert cure in message
    assert shown[caret.index("^") : len(caret)] == marked


def test_a_parameter_without_a_type_is_a_key_error():
    c99 = ocl.Compiler()
    c99.define()(lambda x: x)
    with pytest.raises(KeyError, match="'x' has no type"):
        c99.convert()
