"""Runs float32 exports on emulated microcontrollers, and compares their flash with emlearn's.

    python tools/microcontrollers.py [--data FOLDER --workloads magic04 letter]

Forests run on a Cortex-M4 under qemu, and 200 stumps on an ATmega328P under simavr. It fails unless
they give the labels of `predict`, link no routine for doubles, keep their tables out of RAM and
take at most half of emlearn's flash. It needs `pip install emlearn pandas` and, on Debian,
gcc-arm-none-eabi libnewlib-arm-none-eabi qemu-system-arm gcc-avr avr-libc simavr.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import emlearn
import numpy as np

from adaboost_cpp import AdaBoostClassifier, RandomForestClassifier

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from benchmarks import datasets

SMALL = ["-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"]
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Werror"]
CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard", "-nostartfiles"]
DOUBLE_ROUTINE = re.compile(r"__aeabi_(?:c?d\w+|\w+2d)\b|__\w+df\w*")
AVR_ROW_BYTES = 12_000  # of the chip's 32 KiB of flash

# Each program prints a letter for each row's class, between brackets.
ARM_PROGRAM = """
#include "model.c"
static const float rows[][MODEL_FEATURES] = {%s};
static void semihost(int operation, const void *argument) {
  register int r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}
static void put(int letter) { semihost(3, &letter); }
__attribute__((noinline)) static void run(void) {
  float probabilities[MODEL_CLASSES];
  put('[');
  for (unsigned i = 0; i < sizeof rows / sizeof *rows; ++i) {
    const int best = model_predict(rows[i]);
    model_predict_proba(rows[i], probabilities);
    put(probabilities[best] > 0.999f / MODEL_CLASSES ? 'a' + best : '?');
  }
  put(']');
}
void _start(void) {
  *(volatile unsigned *)0xE000ED88 |= 0xFu << 20; /* Turns the floating-point unit on. */
  __asm__ volatile("dsb; isb");
  run();
  semihost(0x18, (const void *)0x20026); /* Exits. */
}
__attribute__((section(".vectors"), used))
static void (*const vectors[])(void) = {(void (*)(void))0x20010000, _start};
"""
ARM_LAYOUT = "SECTIONS { .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } }"

AVR_PROGRAM = """
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include "model.c"
static const float rows[][MODEL_FEATURES] PROGMEM = {%s};
static void put(int letter) {
  while (!(UCSR0A & 1 << UDRE0)) {}
  UDR0 = (unsigned char)letter;
}
int main(void) {
  float x[MODEL_FEATURES], probabilities[MODEL_CLASSES];
  UCSR0B = 1 << TXEN0;
  for (unsigned i = 0; i < sizeof rows / sizeof *rows; ++i) {
    memcpy_P(x, rows[i], sizeof x);
    const int best = model_predict(x);
    model_predict_proba(x, probabilities);
    put('[');
    put(probabilities[best] > 0.999f / MODEL_CLASSES ? 'a' + best : '?');
    put(']');
    put('\\n');
  }
  cli(); /* simavr exits when the chip sleeps for good. */
  sleep_cpu();
}
"""


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def require(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(failure)


def write_program(template: str, model: Any, rows: np.ndarray) -> None:
    Path("model.c").write_text(model.to_c(dtype=np.float32))
    text = ",\n".join("{" + ",".join(f"{value:.8e}f" for value in row) + "}" for row in rows)
    Path("main.c").write_text(template % text.replace("nanf", '__builtin_nanf("")'))


def require_labels(output: str, model: Any, rows: np.ndarray) -> None:
    found = [ord(letter) - ord("a") for letter in "".join(re.findall(r"\[([a-z?]+)\]", output))]
    expected = np.searchsorted(model.classes_, model.predict(rows)).tolist()
    require(found == expected, f"The labels differ:\n{found}\n{expected}")


def sizes(toolchain: str) -> tuple[int, int]:
    """The flash and the static RAM of the last program."""
    text, data, zeros = map(int, run(f"{toolchain}-size", "main.elf").splitlines()[1].split()[:3])
    return text + data, data + zeros


def flash(toolchain: str, source: str, *options: str) -> int:
    """Of a program that is only `model_predict`, and all that it needs."""
    Path("alone.c").write_text(source)
    run(f"{toolchain}-gcc", *SMALL, *options, "-Wl,-e,model_predict", "alone.c", "-omain.elf")
    return sizes(toolchain)[0]


def emlearn_flash(forest: Any, X: np.ndarray) -> dict[str, int]:
    """For the very same trees, by each of emlearn's methods that can read these features. Only the
    first takes floats.

    Its leaves hold only a class if all are pure. Otherwise that would be another model, and they
    hold a byte for each class.
    """
    trees = [member.tree_ for member in forest.estimators_]
    are_pure = all((tree.value[tree.feature < 0].max(axis=2) == 1).all() for tree in trees)
    bits, leaves = (0, "classes") if are_pure else (8, "shares")
    methods = [("inline", "float")]
    if np.abs(X).max() < 2**15 and (X % 1 == 0).all():
        methods += [("inline", "int16_t"), ("loadable", "int16_t")]
    found = {}
    for method, dtype in methods:
        converted = emlearn.convert(forest, method=method, dtype=dtype, leaf_bits=bits)
        source = converted.save(name="model")
        options = [*CORTEX_M4, f"-I{emlearn.includedir}", "-specs=nosys.specs"]
        found[f"{method}, {dtype}, {leaves}"] = flash("arm-none-eabi", source, *options)
    return found


def on_cortex_m4(forest: Any, rows: np.ndarray) -> int:
    write_program(ARM_PROGRAM, forest, rows)
    Path("layout.ld").write_text(ARM_LAYOUT)
    run("arm-none-eabi-gcc", *SMALL, *STRICT, *CORTEX_M4, "-Tlayout.ld", "main.c", "-omain.elf")
    routines = DOUBLE_ROUTINE.findall(run("arm-none-eabi-nm", "main.elf"))
    require(not routines, f"Routines for doubles are linked: {routines}")
    require(not sizes("arm-none-eabi")[1], "The model takes static RAM.")
    board = ["-M", "mps2-an386", "-display", "none", "-semihosting"]
    require_labels(run("qemu-system-arm", *board, "-kernel", "main.elf"), forest, rows)
    return flash("arm-none-eabi", Path("model.c").read_text(), *CORTEX_M4)


def on_atmega328p(model: Any, rows: np.ndarray) -> int:
    write_program(AVR_PROGRAM, model, rows)
    for compiler in ("avr-gcc", "avr-g++"):  # Arduino compiles C++.
        run(compiler, *SMALL, *STRICT, "-mmcu=atmega328p", "main.c", "-omain.elf")
        require(not sizes("avr")[1], "The model takes static RAM.")
        require_labels(run("simavr", "-m", "atmega328p", "-f", "16000000", "main.elf"), model, rows)
    Path("wide.c").write_text(model.to_c())
    wide = subprocess.run(["avr-gcc", "-mmcu=atmega328p", "-c", "wide.c"], capture_output=True)
    require(wide.returncode > 0 and b"dtype=np.float32" in wide.stderr, "Doubles are not refused.")
    return flash("avr", Path("model.c").read_text(), "-mmcu=atmega328p", "-nostartfiles")


def check(name: str, X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> bool:
    """Whether every forest takes at most half the flash of emlearn's that takes floats."""
    rows = rows[:1000].astype(np.float32)
    rows[::7, ::3] = np.nan
    stumps = AdaBoostClassifier(n_estimators=200, random_state=0).fit(X, y)
    few = rows[: AVR_ROW_BYTES // rows[0].nbytes]
    size = on_atmega328p(stumps, few)
    print(f"{name}, 200 stumps, ATmega328P: {len(few)} labels agree, {size:,} bytes of flash")
    ratios = []
    for depth in (6, 10, None):
        forest = RandomForestClassifier(10, max_depth=depth, random_state=0).fit(X, y)
        size, theirs = on_cortex_m4(forest, rows), emlearn_flash(forest, X)
        print(
            f"{name}, forest of depth {depth}, Cortex-M4: {len(rows)} labels agree, {size:,} bytes"
        )
        for method, other in theirs.items():
            print(f"    {size / other:.2f} of emlearn's {other:,} ({method})")
        ratios.append(size / next(iter(theirs.values())))
    return max(ratios) <= 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", help="a folder of CSV files, as for the benchmarks")
    parser.add_argument("--workloads", nargs="+", default=["h10k"], help="of up to 26 classes")
    arguments = parser.parse_args()
    are_small = []
    for name in arguments.workloads:
        X, rows, y, _ = datasets.split(name, arguments.data)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            are_small.append(check(name, X, y, rows))
    require(all(are_small), "A forest takes more than half of emlearn's flash.")


if __name__ == "__main__":
    main()
