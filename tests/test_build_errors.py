import re

import pytest
from conftest import FERRY, PROGRAMS, line_of, run

REFUSED = PROGRAMS / "refused.cpp"


def compile_main(tmp_path, statements, helpers=""):
    source = tmp_path / "app.cpp"
    source.write_text(f"#include <ferry/ferry.hpp>\n{helpers}\nint main() {{\n{statements}\n}}\n")
    return run(FERRY, "c++", "-c", source, "-o", tmp_path / "app.o", check=False)


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-g"]])
def test_each_refusal_is_at_its_line_and_names_the_cure(tmp_path, flags):
    expected = {
        number: line.partition("// refused: ")[2]
        for number, line in enumerate(REFUSED.read_text().splitlines(), 1)
        if "// refused: " in line
    }
    done = run(FERRY, "c++", *flags, "-ferror-limit=0", "-c", REFUSED, "-o", tmp_path / "refused.o", check=False)
    errors = {int(number): text for number, text in re.findall(r"refused\.cpp:(\d+):\d+: error: (.*)", done.stderr)}
    assert done.returncode == 1
    assert {number: cure for number, cure in expected.items() if cure not in errors.get(number, "")} == {}, errors
    assert errors.keys() == expected.keys()
    assert f"refused.cpp:{line_of(REFUSED, '= through_a_helper(i)')}\n" in done.stderr


def test_one_build_lists_all_of_a_loops_reasons(tmp_path):
    source = PROGRAMS / "several_reasons.cpp"
    expected = [
        (number, cure)
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if "// refused: " in line
        for cure in line.partition("// refused: ")[2].split("; ")
    ]
    done = run(FERRY, "c++", source, "-o", tmp_path / "app", check=False)
    errors = [(int(number), text) for number, text in re.findall(r"reasons\.cpp:(\d+):\d+: error: (.*)", done.stderr)]
    assert sorted(number for number, _ in errors) == [number for number, _ in expected], done.stderr
    for number, cure in expected:
        assert any(cure in text for line, text in errors if line == number)


@pytest.mark.parametrize(
    ("statement", "cure"),
    [
        ("ferry::parallel_for(0, 9, [n = 0](int) mutable { ++n; });", "remove `mutable`"),
        ("ferry::parallel_for(ferry::extent{2, 2}, [](int) {});", "one integer index for each dimension"),
        ("ferry::parallel_reduce(0, 9, 0, std::plus<>{}, [](int i) { return i * 0.5; });", "write 0.0"),
        ('ferry::parallel_reduce(0, 9, std::string(), std::plus<>{}, [](int) { return "x"; });', "host_only"),
        (
            "ferry::launch(ferry::grid{{8}}, ferry::local_memory<int>(8), [](ferry::item) {});",
            "a std::span<T> for each",
        ),
        ("std::vector<long> v(3); ferry::exclusive_scan(v, v, 0);", "give `init` the wider"),
        ("ferry::reduce(ferry::vector<double>(3), 0.0f);", "give `init` the wider"),
        ("ferry::vector<std::string> names;", "plain struct"),
    ],
)
def test_misuse_of_the_templates(tmp_path, statement, cure):
    done = compile_main(tmp_path, statement)
    assert done.returncode == 1
    assert cure in done.stderr
    assert "app.cpp:4:" in done.stderr


def test_a_vector_captured_by_value_is_a_warning(tmp_path):
    done = compile_main(
        tmp_path, "std::vector<int> a(9), b(9);\nferry::parallel_for(0, 9, [a, &b](int i) { b[i] = a[i]; });"
    )
    assert done.returncode == 0
    assert re.search(r"app\.cpp:5:\d+: warning: .*'a'.*\[&\].*span", done.stderr)
    assert done.stderr.count("warning:") == 1


def test_a_body_that_explodes_when_inlined_is_refused(tmp_path):
    helper = """template <int N> unsigned f(unsigned x) {
      if constexpr (N > 0) return f<N - 1>(f<N - 1>(x)); else return x * x + 1;
    }"""
    done = compile_main(tmp_path, "unsigned v[9]; ferry::parallel_for(0, 9, [&](int i) { v[i] = f<40>(i); });", helper)
    assert done.returncode == 1
    assert "limit of 200000 instructions" in done.stderr
