import json

import pytest
from conftest import BUILD, FERRY, run


def test_devices_as_text_and_as_json():
    listed = json.loads(run(FERRY, "devices", "--json").stdout)
    ids = [each["id"] for each in listed["devices"]]
    assert {"opencl:0", "host", listed["auto"]} <= set(ids)
    assert [line.split()[0] for line in run(FERRY, "devices").stdout.splitlines()][: len(ids)] == ids


def test_devices_says_why_a_back_end_has_none(tmp_path):
    lines = run(FERRY, "devices", OCL_ICD_VENDORS=tmp_path, CUDA_VISIBLE_DEVICES="").stdout.splitlines()
    assert [line.split()[:2] for line in lines[:3]] == [["host", "Host"], ["cuda", "none:"], ["opencl", "none:"]]


def test_devices_notices_an_unregistered_nvidia_library(tmp_path):
    (tmp_path / "libnvidia-opencl.so.1").symlink_to(BUILD / "lib" / "libfake_opencl.so")
    assert "vendors/nvidia.icd" in run(FERRY, "devices", OCL_ICD_VENDORS=tmp_path, LD_LIBRARY_PATH=tmp_path).stdout


def test_cache_info_and_clear_touch_only_entries(scenarios, cache):
    assert "entries: 0" in run(FERRY, "cache", "info").stdout
    run(scenarios, "count", FERRY_DEVICE="opencl")
    (entry,) = cache.iterdir()
    (cache / "notes.kernel").write_text("mine")
    assert (
        run(FERRY, "cache", "info").stdout
        == f"folder:  {cache}\nentries: 1\nbytes:   {entry.stat().st_size}\nlimit:   {1 << 30}\n"
    )
    run(FERRY, "cache", "clear")
    assert [each.name for each in cache.iterdir()] == ["notes.kernel"]


@pytest.mark.parametrize("arguments", [[], ["sail"], ["cache"], ["c++"], ["devices", "--xml"]])
def test_wrong_usage_is_status_2(arguments):
    done = run(FERRY, *arguments, check=False)
    assert done.returncode == 2
    assert done.stderr


def test_a_failure_is_status_1():
    assert run(FERRY, "c++", "missing.cpp", check=False).returncode == 1
    assert run(FERRY, "cache", "info", check=False, FERRY_CACHE_DIR=FERRY).returncode == 1


def test_the_demo_agrees_with_the_serial_loop_everywhere():
    devices = json.loads(run(FERRY, "devices", "--json").stdout)["devices"]
    assert run(BUILD / "bin" / "demo").stdout.count("equals the serial loop") == 3 * len(devices)


def test_the_tiled_product_agrees_with_the_serial_loop(device):
    assert "equals the serial loop" in run(BUILD / "bin" / "tiled_product", FERRY_DEVICE=device).stdout
