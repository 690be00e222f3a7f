"""Bodies that print to the standard streams, exit or abort."""

import re
import signal

import pytest
from conftest import BUILD, FERRY, PROGRAMS, line_of, run

SOURCE = PROGRAMS / "endings.cpp"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    made = tmp_path_factory.mktemp("endings") / "endings"
    # With these flags, libc's headers and LLVM turn fprintf into other calls.
    run(FERRY, "c++", "-O1", "-D_FORTIFY_SOURCE=2", SOURCE, "-o", made)
    return made


@pytest.fixture
def ended(program, backend):
    """Runs the program, and gives its status, its output and its errors."""

    def start(*arguments, **variables):
        variables = {"FERRY_DEVICE": backend.id, "FERRY_CACHE_DIR": BUILD / "tests" / "cache"} | variables
        done = run("prlimit", "--core=0", program, *arguments, check=False, **variables)
        return done.returncode, done.stdout, done.stderr

    return start


def test_an_error_path_that_is_not_taken_does_nothing(ended):
    assert ended("each", "none") == (0, "the loop returned\nexit handler\n", "")


def test_each_ending_runs_its_own_handlers(ended):
    assert ended("each", "exit") == (17, "exit handler\n", "bad value 7\n")
    assert ended("each", "exit(-1)") == (255, "exit handler\n", "bad value 7\n")
    assert ended("each", "quick_exit") == (4, "quick handler\n", "bad value 7\n")
    assert ended("each", "_Exit") == (5, "", "bad value 7\n")


def test_abort_names_its_line_if_no_stack_can(ended, backend):
    status, output, errors = ended("each", "abort")
    assert (status, output, errors.splitlines()[0]) == (-signal.SIGABRT, "", "bad value 7")
    note = f"{SOURCE.name}:{line_of(SOURCE, 'std::abort')}: the body called abort (on {backend.id})\n"
    assert errors.endswith(note) == (backend.id != "host")


@pytest.mark.parametrize("loop", ["queued", "reduction", "algorithm", "group"])
def test_no_kind_of_loop_returns_after_an_exit(ended, loop):
    status, output, errors = ended(loop, "exit", FERRY_ZERO_COPY=0)
    # A selection may call its predicate twice for an element.
    assert (status, output, set(errors.splitlines())) == (17, "exit handler\n", {"bad value 7"})


@pytest.mark.parametrize("setting", [{"FERRY_CHUNK_SIZE": "50K"}, {"FERRY_CHECK": 1}], ids=["streams", "is checked"])
def test_an_exit_from_a_loop_that(ended, setting):
    assert ended("each", "exit", FERRY_ZERO_COPY=0, **setting) == (17, "exit handler\n", "bad value 7\n")


def test_an_exit_from_an_inner_loop(ended):
    assert ended("nest", "none", FERRY_SCHEDULE="each") == (6, "exit handler\n", "")


def test_many_iterations_exit_as_one(ended):
    status, output, errors = ended("each", "exit", "10")
    assert (status % 10, output) == (7, "exit handler\n")
    assert re.match(r"bad value \d*7\n", errors)


def test_other_prints_do_not_crowd_out_a_last_line(ended, backend):
    status, output, errors = ended("chatty", "exit", FERRY_MEMORY_LIMIT="4M")
    assert (status, output.splitlines()[-1], errors.splitlines()[-1]) == (17, "exit handler", "bad value 7")
    assert ("the rest is left out" in errors) == (backend.id != "host")


def test_an_exit_does_not_wait_for_iterations_that_wait_for_it(program):
    done = run(program, "locked", "exit", check=False, FERRY_DEVICE="host")
    assert (done.returncode, done.stdout) == (17, "exit handler\n")


def test_each_form_of_print_reaches_its_stream(ended):
    errors = "helper 1\ncaptured text:  0.50%\nplain\ncaptured text!\n100%\na\0bc\ncaptured"
    assert ended("streams", "none") == (0, "helper 0\n33 10 5\nthe loop returned\nexit handler\n", errors)
