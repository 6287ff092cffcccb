import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from export_cases import case
from made_up_streams import fitted

import tinynn as tn
from tinynn.cli.main import main

ROOT = Path(__file__).parents[2]
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")  # from Debian's arduino-core-avr
script = runpy.run_path(str(ROOT / "scripts" / "boards.py"))


def board(name):
    if not script["BOARDS"][name].installed:
        pytest.skip(f"needs the compiler and the simulator for {name}")
    return script["BOARDS"][name]


@pytest.mark.parametrize("chip", script["BOARDS"])
@pytest.mark.parametrize("name", ["multiclass", "two_targets"])
def test_the_self_test_passes_and_the_headers_claims_hold(tmp_path, chip, name):
    model = case(name).model
    found = script["measure"](model, board(chip), tmp_path)
    assert (found["wrong"], found["outside"], found["ram"]) == (0, 0, 0)
    if name == "multiclass":
        assert f"last_class:{model.classes_[-1]}:" in found["output"]
    stated = int(re.search(r"Constants: (\d+)", (tmp_path / "model.h").read_text())[1])
    sizes = re.findall(r"(\w+) \w model_(\w+)$", found["symbols"], re.M)
    arrays = re.findall(r"model_(\w+)\[.*model_FLASH", (tmp_path / "model.h").read_text())
    linked = sum(int(size, 16) for size, symbol in sizes if symbol in arrays)
    assert stated - 32 <= linked <= stated  # a compiler may fold a tiny array into the code


@pytest.mark.parametrize("chip", ["uno", "m4"])  # an Uno's double has 32 bits
def test_a_close_fit_in_double_passes_its_self_test_with_no_static_ram(tmp_path, chip):
    found = script["measure"](case("close_silu").model, board(chip), tmp_path)
    assert (found["wrong"], found["ram"]) == (0, 0)


@pytest.mark.parametrize("chip", ["uno", "m0"])
@pytest.mark.parametrize("name", ["int8_classes", "int8_targets", "int8_small", "int8_daily"])
def test_integers_match_python_on_the_chip_with_no_floating_point(tmp_path, chip, name):
    found = script["measure"](case(name).model, board(chip), tmp_path, "int")
    assert (found["wrong"], found["ram"]) == (0, 0)
    assert not re.search(r"__fp_|__aeabi_[fd]|sf\d", found["symbols"])


@pytest.mark.filterwarnings("ignore:The model is no better")  # on one held-out row
def test_a_count_that_is_always_zero_stays_zero_in_integers(tmp_path):
    X, y = [[1], [2], [3], [4], [5]], [[1, 0], [0, 0], [3, 0], [4, 0], [9, 0]]
    model = tn.Regressor(loss="poisson", precision="int8", n_networks=1).fit(X, y)
    assert not model.predict(X)[:, 1].any()
    assert script["measure"](model, board("uno"), tmp_path, "int")["wrong"] == 0


def run_sketch(name, folder, loops=1, before=""):
    """Build an example against the Arduino core, and return what it prints on a simulated Uno."""
    uno, core = board("uno"), ARDUINO / "cores" / "arduino"
    if not core.exists():
        pytest.skip("needs arduino-core-avr")
    shutil.copy(ROOT / "examples" / name / f"{name}.ino", folder)
    (folder / "main.cpp").write_text(
        f'#include <Arduino.h>\n#include <avr/sleep.h>\n{before}\n#include "{name}.ino"\n'
        f"int main() {{ init(); setup(); {'loop(); ' * loops}"
        "Serial.flush(); cli(); sleep_mode(); }\n"
    )
    flags = "-Os -w -flto -mmcu=atmega328p -DF_CPU=16000000L -DARDUINO=10807 -std=gnu++11"
    parts = ("wiring*.c", "hooks.c", "HardwareSerial.cpp", "HardwareSerial0.cpp", "Print.cpp")
    sources = ["main.cpp", *(str(path) for part in parts for path in core.glob(part))]
    includes = [f"-I{core}", f"-I{ARDUINO / 'variants' / 'standard'}"]
    script["run"](["avr-gcc", *flags.split(), *includes, *sources, "-o", "sketch.elf"], folder)
    return script["run"]([*uno.simulator.split(), "sketch.elf"], folder)


def test_the_sketch_runs_on_an_uno_with_the_arduino_core(tmp_path):
    uno = board("uno")
    table = tn.read_csv(ROOT / "examples" / "watering.txt")
    need = table.pop("need")
    model = tn.Classifier(max_bytes=2048, precision="int8").fit(table, need)
    assert script["measure"](model, uno, tmp_path, "int")["flash"] <= 3.5 * 1024
    output = run_sketch("watering", tmp_path)
    zeros = {name: [0] for name in table}  # what the simulator's pins read
    percent = int(100 * model.predict_proba(zeros).max())
    assert f"{model.predict(zeros)[0]} {percent}%, but these readings are new" in output
    assert "failed" not in output


# The simulator's pins read 0, so these replay a log, with a clock that spares the waiting.
REPLAY = """
const int16_t readings[] PROGMEM = {%s};
const int16_t *next_reading = readings;
unsigned long now;
#define analogRead(pin) ((int)pgm_read_word(next_reading++))
#define micros() (now += 10000)
#undef abs
"""


def test_the_gesture_sketch_names_takes_that_it_was_not_trained_on(tmp_path):
    board("uno")
    gestures, readings = ["punch", "shake", "flex"], []
    for gesture in gestures:
        *takes, last = (ROOT / f"examples/gestures/{gesture}.csv").read_text().split("\n\n")
        (tmp_path / f"{gesture}.csv").write_text("\n\n".join(takes))
        readings += ["338,338,405", last.split()[0], *last.split()]  # at rest, the trigger, a take
    files = [str(tmp_path / f"{gesture}.csv") for gesture in gestures]
    model, header = str(tmp_path / "m.tnn"), str(tmp_path / "model.h")
    flags = "--label-by-file --window 64 --layers 8 --networks 1 --precision int8"
    assert main(["train", *files, *flags.split(), "-o", model]) == 0
    assert main(["export", model, "--real", "int", "--self-test", "-o", header]) == 0
    output = run_sketch("gestures", tmp_path, loops=3, before=REPLAY % ",".join(readings))
    assert re.findall("|".join([*gestures, "failed"]), output) == gestures


@pytest.mark.parametrize(("chip", "real"), [("uno", "int"), ("uno", "float"), ("m0", "int")])
def test_a_windows_features_match_python_on_the_chip_within_its_ram(tmp_path, chip, real):
    found = script["measure"](fitted(window=128, precision="int8"), board(chip), tmp_path, real)
    assert (found["wrong"], found["ram"], found["channels"]) == (0, 0, 2)
    assert found["window"] <= 100 * 2
    if real == "int":
        assert not re.search(r"__fp_|__aeabi_[fd]|sf\d", found["symbols"])
    if (chip, real) == ("uno", "int"):
        assert found["sample"] <= 500  # simulated cycles, which are the same on any machine


def test_a_default_model_runs_on_an_uno_with_more_constants_than_it_has_ram(tmp_path):
    found = script["measure"](case("defaults").model, board("uno"), tmp_path)
    assert (found["wrong"], found["ram"]) == (0, 0)
    assert 4 * case("defaults").model.n_parameters_ > 2048


@pytest.mark.parametrize(("name", "refused"), [("timestamp", True), ("two_targets", False)])
def test_a_short_double_is_refused_only_where_it_would_give_wrong_results(tmp_path, name, refused):
    board("uno")
    tn.export_c(case(name).model, tmp_path / "model.h", real="double")
    command = ["avr-gcc", "-mmcu=atmega328p", "-fsyntax-only", "-xc", "model.h"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert bool(done.returncode) == ("A double has only 32 bits here" in done.stderr) == refused


def test_a_float_model_does_no_double_arithmetic(tmp_path):
    found = script["measure"](script["small_classifier"](), board("m4"), tmp_path)
    assert "__aeabi_d" not in found["symbols"]
    assert found["flash"] < 2428  # all of the program


# QEMU runs an ESP8266's instructions as a Linux program, whose exit status is the self-test's.
ESP8266_PROGRAM = """#include "model.h"
void _start(void)
{
    const int wrong = model_self_test();
    __asm__ volatile("mov a6, %0; movi a2, 118; syscall" : : "r"(wrong) : "a2", "a6");
}
"""
XTENSA = ["xtensa-lx106-elf-gcc", "-Os", "-Wall", "-Wextra", "-Werror", "-DESP8266"]
esp8266 = pytest.mark.skipif(
    not all(map(shutil.which, (XTENSA[0], "qemu-xtensa"))),
    reason="needs gcc-xtensa-lx106, picolibc-xtensa-lx106-elf and qemu-user",
)


@esp8266
@pytest.mark.parametrize(
    ("name", "real"), [("multiclass", "auto"), ("calendar", "auto"), ("int8_daily", "int")]
)
def test_an_esp8266_keeps_all_constants_in_flash(tmp_path, name, real):
    tn.export_c(case(name).model, tmp_path / "model.h", self_test=True, real=real)
    (tmp_path / "main.c").write_text('#include "model.h"\nint main() { return model_self_test(); }')
    script["run"]([*XTENSA, "-c", "main.c"], tmp_path)
    sections = script["run"](["xtensa-lx106-elf-size", "-A", "main.o"], tmp_path)
    in_ram = re.findall(r"^\.(?:rodata|data|bss)\S* +(\d+)", sections, re.M)
    assert sum(map(int, in_ram)) == 0
    assert ".irom.text." in sections
    # Floats and division need the chip's ROM, so this machine runs that way of reading instead.
    script["run"](["gcc", "-O2", "-DESP8266", "main.c", "-lm", "-o", "program"], tmp_path)
    script["run"](["./program"], tmp_path)


@esp8266
def test_an_int8_classifier_passes_its_self_test_on_an_esp8266s_cpu(tmp_path):
    tn.export_c(case("int8_classes").model, tmp_path / "model.h", self_test=True, real="int")
    (tmp_path / "main.c").write_text(ESP8266_PROGRAM)
    script["run"]([*XTENSA, "-nostartfiles", "main.c", "-o", "program"], tmp_path)
    script["run"](["qemu-xtensa", "-cpu", "lx106", "-xtensa-abi-call0", "program"], tmp_path)


# The Arduino cores that follow ArduinoCore-API 1.2 declare this type in a namespace.
NEWER_ARDUINO_H = """#pragma once
namespace arduino { class __FlashStringHelper; }
using arduino::__FlashStringHelper;
void print(const __FlashStringHelper *text);
"""


@pytest.mark.parametrize("first", ["#include <Arduino.h>", ""])
@pytest.mark.parametrize("compiler", ["avr-g++ -mmcu=atmega328p", "xtensa-lx106-elf-g++ -DESP8266"])
def test_class_names_are_flash_text_to_a_newer_arduino_core(tmp_path, compiler, first):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"needs {compiler.split()[0]}")
    tn.export_c(case("multiclass").model, tmp_path / "model.h")
    (tmp_path / "Arduino.h").write_text(NEWER_ARDUINO_H)
    sketch = [first, '#include "model.h"', "#include <Arduino.h>"]
    sketch.append("void show(int place) { print(model_class_names[place]); }")
    (tmp_path / "sketch.cpp").write_text("\n".join(sketch))
    flags = ["-std=gnu++11", "-DARDUINO=10807", "-I.", "-fsyntax-only", "sketch.cpp"]
    script["run"]([*compiler.split(), *flags], tmp_path)
