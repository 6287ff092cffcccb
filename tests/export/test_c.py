import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compilers import COMPILERS, compile_c
from export_cases import (
    AWKWARD,
    BUILDERS,
    DOUBLES,
    Case,
    case,
    fit,
    mixed_table,
    network,
    perceptrons,
    with_surprises,
)
from made_up_panels import fitted as fitted_panel
from made_up_streams import fitted

import tinynn as tn
from tinynn.cli.main import main
from tinynn.export.c.source import quoted, singles
from tinynn.tables.names import fold

TEMPLATES = Path(tn.__file__).parent / "export" / "c" / "templates"
WRAPPER = """
#include "NAME.h"
#include "NAME.h"
EXPORT int NAME_size(void) { return (int)sizeof(NAME_real); }
EXPORT void NAME_run(const NAME_real *x, NAME_real *out) { NAME_predict(x, out); }
EXPORT int NAME_check(void) { return NAME_self_test(); }
"""
FLOAT_WRAPPER = """
EXPORT void NAME_derive(const NAME_real *x, NAME_real *out) { NAME_jacobian(x, out); }
EXPORT const float *NAME_constants(void) { return NAME_weights; }
"""
TABLE_WRAPPER = "EXPORT int NAME_outside(const NAME_real *x) { return NAME_outside_range(x); }\n"
CLASSIFIER_WRAPPER = """
EXPORT char *NAME_copy(int place, char *text) { return NAME_class_name(place, text); }
EXPORT const char *NAME_label(const NAME_real *x) { return NAME_class_names[NAME_classify(x)]; }
"""


def export(folder, models, **options):
    """Headers for `models`, and one source file that includes them all."""
    source = '#ifdef __cplusplus\n#define EXPORT extern "C"\n#else\n#define EXPORT\n#endif\n'
    for name, model in models.items():
        slopes = not name.startswith("int8")
        tn.export_c(model, folder / f"{name}.h", name, jacobian=slopes, self_test=True, **options)
        extra = CLASSIFIER_WRAPPER if isinstance(model, tn.Classifier) else ""
        extra += FLOAT_WRAPPER * slopes + TABLE_WRAPPER * hasattr(model, "columns_")
        source += (WRAPPER + extra).replace("NAME", name)
    (folder / "all.c").write_text(source)
    return folder


class Program:
    def __init__(self, folder, compiler="gcc"):
        done = compile_c(folder, f"-shared -fPIC all.c -o {compiler}.so -lm", compiler)
        assert done.returncode == 0, done.stderr
        self.folder, self.library = folder, ctypes.CDLL(str(folder / f"{compiler}.so"))

    def rows(self, name, X, real=None):
        """X as a C program would give it, going by the header's own constants."""
        real = real or {4: np.float32, 8: np.float64}[self.library[f"{name}_size"]()]
        if not isinstance(X, dict):
            return np.ascontiguousarray(X, real)
        header = (self.folder / f"{name}.h").read_text("utf-8")
        places = re.findall(rf"#define ({name}_IN_\w+) \d+", header)
        columns = [self._numbers(header, *pair) for pair in zip(places, X.values(), strict=True)]
        return np.ascontiguousarray(np.column_stack(columns), real)

    def _numbers(self, header, place, cells):
        if cells.dtype != object:
            return cells.astype(np.float64)
        block = re.search(rf"Values of x\[{place}\].*\n((?:#define.*\n)+)", header)
        if not block:
            return np.array([np.nan if cell is None else 0 for cell in cells])
        listed = re.findall(r'#define \w+ \(?([-\d.]+)f?\)? /\* (".*")', block[1])
        codes = {fold(text[1:-1]): float(code) for code, text in listed}
        unknown = float(re.search(r"_UNKNOWN_CATEGORY \((-\d+)\)", header)[1])
        keys = [cell and fold(quoted(cell)[1:-1]) for cell in cells]
        return np.array([np.nan if key is None else codes.get(key, unknown) for key in keys])

    def call(self, name, function, rows, *shape):
        out = np.full((len(rows), *shape), np.nan, rows.dtype)
        for row, result in zip(rows, out, strict=True):
            self.library[f"{name}_{function}"](row.ctypes, result.ctypes)
        return out

    def predict(self, name, example):
        return self.call(name, "run", self.rows(name, example.X), example.expected().shape[1])


@pytest.fixture(scope="module")
def headers(tmp_path_factory):
    return export(tmp_path_factory.mktemp("c"), {name: case(name).model for name in BUILDERS})


@pytest.fixture(scope="module")
def program(headers):
    return Program(headers)


@pytest.mark.parametrize("name", BUILDERS)
def test_predictions_match_python(program, name):
    case(name).check(program.predict(name, case(name)))
    assert program.library[f"{name}_check"]() == 0


@pytest.mark.parametrize("compiler", ["clang", "g++", "clang++"])
def test_all_headers_share_one_program_in_c_and_cpp(headers, compiler):
    program = Program(headers, compiler)
    for name in BUILDERS:
        case(name).check(program.predict(name, case(name)))


def test_double_is_used_only_where_a_column_or_target_needs_it(program):
    assert {name for name in BUILDERS if program.library[f"{name}_size"]() == 8} == DOUBLES


@pytest.mark.parametrize("name", ["binary", "multiclass", "coded", "awkward", "int8_classes"])
def test_classify_and_the_class_names_give_pythons_labels(program, name):
    model, X = case(name)
    label = program.library[f"{name}_label"]
    label.restype = ctypes.c_char_p
    found = [label(row.ctypes).decode() for row in program.rows(name, X)]
    assert found == [str(expected).partition("\0")[0] for expected in model.predict(X)]
    text = ctypes.create_string_buffer(5000)
    program.library[f"{name}_copy"](1, text)
    assert text.value.decode() == str(model.classes_[1])


@pytest.mark.parametrize("name", ["binary", "defaults", "coded", "calendar", "blanks_only"])
def test_outside_range_counts_the_columns_that_python_flags(program, name):
    model, X = case(name)
    found = [program.library[f"{name}_outside"](row.ctypes) for row in program.rows(name, X)]
    assert found == sum(model.outside_range(X, by_column=True).values()).tolist()
    assert any(found) or name in ("calendar", "blanks_only")


def test_every_template_compiles_as_it_is_under_the_strict_flags(tmp_path):
    templates, used = sorted(TEMPLATES.glob("*.h")), set()
    names = ("multiclass", "calendar", "defaults", "close_fit", "int8_classes", "int8_targets")
    models = {name: case(name).model for name in names}
    for name, model in (models | {"window": fitted(), "panel": fitted_panel()[0]}).items():
        options = {"jacobian": not name.startswith(("int8", "window")), "self_test": True}
        options |= {"interval": 0.9} if name in ("defaults", "close_fit") else {}
        tn.export_c(model, tmp_path / "all.h", "tnn", **options)
        text = (tmp_path / "all.h").read_text("utf-8")
        for path in templates:
            text = text.replace(path.read_text().strip(), f'#include "{path.name}"')
        used |= set(re.findall('#include "(.*)"', text))
        (tmp_path / "constants.c").write_text(text, "utf-8")
        done = compile_c(tmp_path, f"-c constants.c -I{TEMPLATES}")
        assert done.returncode == 0, done.stderr
    assert used == {path.name for path in templates}


def test_exp_is_accurate_everywhere(tmp_path):
    model = tn.Network([1, 1])
    model.parameters = [1, 0]
    z = np.linspace(-85, 20, 5001, dtype=np.float32)
    found = Program(export(tmp_path, {"m": model})).call("m", "run", z[:, None], 1)[:, 0]
    np.testing.assert_allclose(found, 1 / (1 + np.exp(-z.astype(np.float64))), rtol=4e-7)


@pytest.mark.parametrize(
    "name", [name for name in BUILDERS if name.startswith(("network", "wide", "saturated"))]
)
def test_a_networks_jacobian_matches_the_reference(program, name):
    model, X = case(name)
    reference = tn.reference.Network(model.sizes, model.activations[:-1], model.activations[-1])
    reference.parameters = model.parameters.tolist()
    expected = np.array(reference.jacobian(X[:5].tolist()))
    found = program.call(name, "derive", X[:5], *expected.shape[1:])
    np.testing.assert_allclose(found, expected, atol=1e-5 * max(np.abs(expected).max(), 0.1))


@pytest.mark.parametrize(
    "name", ["neuron_tanh", "binary", "multiclass", "two_targets", "timestamp", "unlike_members"]
)
def test_the_jacobian_is_the_slope_of_predict_in_the_users_units(program, name):
    rows, outputs = program.rows(name, case(name).X)[8:], case(name).expected().shape[1]
    found = program.call(name, "derive", rows, outputs, rows.shape[1])
    scale = case(name).expected().std(axis=0)
    columns = getattr(case(name).model, "columns_", None)
    for at, values in enumerate(rows.T):
        if columns and columns[at].kind != "number":
            assert not found[:, :, at].any()
            continue
        assert not found[np.isnan(values), :, at].any()
        spread = np.subtract(*np.nanpercentile(values, [75, 25]))
        up, down = rows.copy(), rows.copy()
        up[:, at] += 0.002 * spread
        down[:, at] -= 0.002 * spread
        rise = program.call(name, "run", up, outputs) - program.call(name, "run", down, outputs)
        error = np.abs(rise / (up - down)[:, [at]] - found[:, :, at]) * spread / scale
        assert np.nanmedian(error) < 1e-3  # some steps straddle a kink


@pytest.mark.parametrize("name", ["defaults", "two_targets", "dated", "tiny_column", "calendar"])
def test_a_regressors_jacobian_matches_python(program, name):
    model, X = case(name)
    if name == "defaults":  # training values lie on kinks, where rounding would pick the side
        X = {key: v.astype(np.float32) if v.dtype == float else v for key, v in X.items()}
    expected = model.jacobian(X)
    found = program.call(name, "derive", program.rows(name, X), *expected.shape[1:])
    close = np.abs(found - expected) <= 1e-4 * np.abs(expected).max(axis=0)
    assert close.all()


def test_weights_round_trip_exactly(tmp_path):
    model = tn.Network([500, 1], output="identity")
    bits = np.random.default_rng(0).integers(0, 0x7F800000, 501, np.uint32)
    model.parameters = bits.view(np.float32) * np.float32(1e-4)
    model.parameters[:6] = 3e-7, -0.0, 1e-45, 16777216, 1e-4, -0.1
    constants = Program(export(tmp_path, {"m": model})).library.m_constants
    constants.restype = ctypes.POINTER(ctypes.c_uint32 * 501)
    assert list(constants().contents) == np.roll(model.parameters, 1).view(np.uint32).tolist()


def test_literals_are_exact_and_short_over_the_whole_range():
    bits = np.random.default_rng(0).integers(0, 0x7F800000, 20_000, np.uint32)
    round_ones = np.float32([*2.0 ** np.arange(-149, 128), *10.0 ** np.arange(-45, 39)])
    near = [np.nextafter(round_ones, np.float32(way)) for way in (0, np.inf)]
    values = np.concatenate([bits.view(np.float32), round_ones, *near, [np.finfo("f").max]])
    assert np.float32([float(text[:-1]) for text in singles(values)]).tolist() == values.tolist()
    assert " ".join(singles([0.38, -0.0, 1e-5, 0.1 + 0.2])) == "0.38f -0.0f 1e-05f 0.3f"


def test_literals_ignore_the_locale_and_numpys_print_options(monkeypatch):
    monkeypatch.setattr("locale.localeconv", lambda: {"decimal_point": ",", "thousands_sep": "."})
    with np.printoptions(precision=2, legacy="1.13"):
        assert singles([1234.5677, 3e-7, 2]) == ["1234.5677f", "3e-07f", "2.0f"]


def test_a_step_on_its_threshold_falls_as_in_python(tmp_path):
    examples = {f"p{at}": example for at, example in enumerate(perceptrons())}
    program = Program(export(tmp_path, {name: e.model for name, e in examples.items()}))
    for name, example in examples.items():
        example.check(program.predict(name, example))


def test_hidden_activations_are_accurate_everywhere(tmp_path):
    z = np.r_[np.linspace(-25, 25, 2001), 1e30, -1e30, 1e-20].astype(np.float32)
    sigmoid = 0.5 + 0.5 * np.tanh(z.astype(np.float64) / 2)
    exact = {"tanh": np.tanh(z.astype(np.float64)), "sigmoid": sigmoid, "silu": z * sigmoid}
    models = {f"just_{name}": tn.Network([1, 1, 1], name, "identity") for name in exact}
    for model in models.values():
        model.parameters = [1, 0, 1, 0]
    program = Program(export(tmp_path, models))
    for name, expected in exact.items():
        found = program.call(f"just_{name}", "run", np.r_[z, np.float32("nan")][:, None], 1)[:, 0]
        np.testing.assert_allclose(found[:-1], expected, rtol=2e-7, atol=3e-7)
        assert np.isnan(found[-1])


def test_the_self_test_notices_a_changed_weight(tmp_path):
    model = case("multiclass").model
    header = export(tmp_path, {"m": model}) / "m.h"
    weight = model.networks_[0].weights[-1][0, 0]
    header.write_text(
        header.read_text().replace(*(f" {text}," for text in singles([weight, weight + 0.05])))
    )
    assert Program(tmp_path).library.m_check() > 0


@pytest.mark.parametrize("real", ["float", "double"])
def test_the_self_test_allows_for_rounding_in_a_huge_output_of_a_log_link(tmp_path, real):
    X = np.random.default_rng(0).normal(size=(400, 6))
    data = fit(tn.Regressor, X, np.exp(X.sum(axis=1)), loss="log").to_dict()
    steep = tn.Network.from_dict(data["networks"][0])
    steep.weights[-1][:] *= 3  # outputs of up to millions of times the usual target
    data["networks"], data["target"]["cap"] = [steep.to_dict()], 30.0
    header = export(tmp_path, {"m": tn.Regressor.from_dict(data)}, real=real) / "m.h"
    assert Program(tmp_path).library.m_check() == 0
    bias = steep.biases[-1][0]
    header.write_text(header.read_text().replace(*singles([bias, bias + 0.001])))
    assert Program(tmp_path, "clang").library.m_check() > 0


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_plain_header_compiles_alone_and_needs_no_library(tmp_path, compiler):
    tn.export_c(case("multiclass").model, tmp_path / "model.h")
    text = (tmp_path / "model.h").read_text()
    included = {"math.h", "stddef.h", "stdint.h", "avr/pgmspace.h", "Arduino.h"}
    assert set(re.findall("#include <(.*)>", text)) == included
    assert not re.search("double|jacobian|self_test", text)
    done = compile_c(tmp_path, "-x c -c model.h -o model.o", compiler)
    assert done.returncode == 0, done.stderr


def test_two_models_under_one_name_do_not_compile(tmp_path):
    for seed in (0, 1):
        tn.export_c(tn.Network([2, 1], seed=seed), tmp_path / f"{seed}.h")
    (tmp_path / "both.c").write_text('#include "0.h"\n#include "1.h"\n')
    assert "redefinition" in compile_c(tmp_path, "-fsyntax-only both.c").stderr


def test_fast_math_is_refused_where_it_would_hide_blanks(headers):
    check = "-x c -fsyntax-only -ffast-math binary.h"
    assert "marks a blank" in compile_c(headers, check).stderr
    assert compile_c(headers, f"{check} -Dbinary_NO_BLANKS").returncode == 0


def test_the_opening_comment_lists_inputs_outputs_and_memory(headers):
    comment = (headers / "multiclass.h").read_text().partition("*/")[0]
    for words in ('x[0]    "id": ignored', '"year": 2001 to 2023', 'probability of "mid"'):
        assert words in comment
    assert re.search(r"Constants: \d+ bytes", comment)


def test_awkward_names_stay_inside_the_opening_comment(headers):
    comment = (headers / "awkward.h").read_text("utf-8").partition("*/")[0]
    assert f"x[{len(AWKWARD)}]" in comment and "Constants:" in comment
    assert '"温度"' in comment and "\u202e" not in comment and 'awkward_real"' not in comment


def test_numeric_categories_stand_for_themselves(headers):
    text = (headers / "coded.h").read_text()
    for line in ("CODE_MINUS_1 (-1)", "CODE_2_5 2.5f", "CODE_10 10", "UNKNOWN_CATEGORY (-2)"):
        assert f"#define coded_{line}" in text


def test_text_that_python_matches_to_a_number_is_that_number(tmp_path):
    codes = np.array(["007", "012", "True", "other"] * 20, object)
    model = fit(tn.Regressor, {"code": codes}, np.arange(80) % 4)
    program = Program(export(tmp_path, {"m": model}))
    numbers = np.array([[7], [12], [1], [0]], np.float32)
    Case(model, {"code": numbers[:, 0]}).check(program.call("m", "run", numbers, 1))


@pytest.mark.parametrize("name", ["close_fit", "close_silu"])
def test_a_model_that_python_computes_in_double_is_as_precise_in_c(program, name):
    model, X = example = case(name)
    np.testing.assert_allclose(
        program.predict(name, example), example.expected(), atol=1e-9, rtol=0
    )
    X = 0.9 * X  # training values lie on kinks
    slopes = model.jacobian(X)
    found = program.call(name, "derive", program.rows(name, X), *slopes.shape[1:])
    np.testing.assert_allclose(found, slopes, atol=1e-8, rtol=0)


def test_a_close_fit_has_no_doubles_if_float_is_asked_for(tmp_path):
    program = Program(export(tmp_path, {"m": case("close_fit").model}, real="float"))
    assert program.library.m_check() == 0
    assert "double" not in (tmp_path / "m.h").read_text()


def test_the_type_can_be_chosen(tmp_path):
    example = network([4, 5, 2], "tanh", "identity")
    program = Program(export(tmp_path, {"m": example.model}, real="double"))
    assert program.library.m_size() == 8
    example.check(program.predict("m", example))
    tn.export_c(case("timestamp").model, tmp_path / "t.h", real="float")
    assert "typedef float" in (tmp_path / "t.h").read_text()
    with pytest.raises(ValueError, match="'x0' are beyond float's range"):
        tn.export_c(case("tiny_column").model, tmp_path / "t.h", real="float")


INTEGERS = [name for name in BUILDERS if name.startswith("int8")]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    models = {name: case(name).model for name in INTEGERS}
    return export(tmp_path_factory.mktemp("int"), models, real="int")


def scales(header, kind):
    return {k: float(v) for k, v in re.findall(rf"#define \w+?_SCALE_{kind}(\w*) (\S+)", header)}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_whole_readings_give_pythons_very_integers(whole, compiler):
    program = Program(whole, compiler)
    for name in INTEGERS:
        (model, X), header = case(name), (whole / f"{name}.h").read_text()
        real = np.dtype(f"i{program.library[f'{name}_size']()}")
        units = np.array([scales(header, "IN_").get(key.upper(), 1) for key in X])
        rows = np.rint(program.rows(name, X, np.float64) * units).clip(max=np.iinfo(real).max)
        X = {
            k: rows[:, i] / units[i] if v.dtype == float else v
            for i, (k, v) in enumerate(X.items())
        }
        rows = np.where(np.isnan(rows), np.iinfo(real).min, rows).astype(real)
        expected = Case(model, X).expected() * list(scales(header, "(?:OUT|PROB)").values())
        found = np.zeros(expected.shape, real)
        for row, out in zip(rows, found, strict=True):
            program.library[f"{name}_run"](row.ctypes, out.ctypes)
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-6)
        outside = [program.library[f"{name}_outside"](row.ctypes) > 0 for row in rows]
        exact = with_surprises(mixed_table()[0]) if "size" in X else X
        assert outside == model.outside_range(exact).tolist()
        assert program.library[f"{name}_check"]() == 0


@pytest.mark.parametrize("real", ["float", "int"])
def test_a_header_has_pythons_margin_around_the_range(tmp_path, real):
    X = np.column_stack([np.linspace(26, 995, 200).round(), np.linspace(0.1, 23.7, 200).round(1)])
    model = tn.Regressor(steps=50, precision="int8").fit(X, X[:, 0] + 40 * X[:, 1])
    program = Program(export(tmp_path, {"int8": model}, real=real))
    kept = [[13, 9], [1091, 9], [500, 0.1], [500, 26]]
    flagged = [[12, 9], [1092, 9], [500, 0], [500, 26.1]]
    rows = np.array(kept + flagged)
    assert model.outside_range(rows).tolist() == [False] * 4 + [True] * 4
    if real == "int":
        rows = program.rows("int8", np.rint(rows * [1, 10]), f"i{program.library.int8_size()}")
    else:
        rows = program.rows("int8", rows)
    assert [program.library.int8_outside(row.ctypes) for row in rows] == [0] * 4 + [1] * 4


def test_a_header_for_whole_readings_has_no_floating_point(whole):
    for name in INTEGERS:
        code = compile_c(whole, f"-x c -E -P {name}.h").stdout
        assert not re.search(
            r"float|double", code[code.index(f"{name}_real;") :].split("max_align_t")[-1]
        )
        assert "math.h" not in (whole / f"{name}.h").read_text()


def test_no_readings_overflow_the_integers(whole):
    calls = "".join(
        f"{{ {name}_real x[{name}_INPUTS], out[{name}_OUTPUTS];"
        f"for (int i = 0; i < {name}_INPUTS; i++) "
        f"seed = next(seed), x[i] = ({name}_real)seed >> (seed >> 59);"
        f"{name}_run(x, out); {name}_outside(x); }}"
        for name in INTEGERS
    )
    (whole / "wild.c").write_text(
        '#include "all.c"\n'
        "static uint64_t next(uint64_t s) { return s * 6364136223846793005u + 1; }\n"
        f"int main(void) {{ uint64_t seed = 1; for (int n = 0; n < 20000; n++) {{ {calls} }} }}"
    )
    flags = "-w -fsanitize=undefined -fsanitize-undefined-trap-on-error wild.c -o wild"
    assert compile_c(whole, flags).returncode == 0
    assert subprocess.run([whole / "wild"]).returncode == 0


@pytest.mark.parametrize(("name", "budget"), [("int8_small", 400), ("float_small", 700)])
def test_the_constants_fit_the_budget_and_use_most_of_it(headers, whole, name, budget):
    for folder in (headers, whole)[: 1 + (name in INTEGERS)]:
        stated = int(re.search(r"Constants: (\d+)", (folder / f"{name}.h").read_text())[1])
        assert 0.6 * budget < stated <= budget


def test_what_integers_cannot_do_is_refused(tmp_path):
    with pytest.raises(ValueError, match='fitted with precision="int8"'):
        tn.export_c(case("binary").model, tmp_path / "m.h", real="int")
    with pytest.raises(ValueError, match="no Jacobian"):
        tn.export_c(case("int8_binary").model, tmp_path / "m.h", jacobian=True)
    codes = {"code": np.array([1, 2.5, 4] * 20)}
    model = fit(tn.Regressor, codes, codes["code"] ** 2, precision="int8", categorical=["code"])
    with pytest.raises(ValueError, match="must be a whole one"):
        tn.export_c(model, tmp_path / "m.h", real="int")
    example = Case(model, codes)
    example.check(Program(export(tmp_path, {"int8": model})).predict("int8", example))


def test_a_loaded_model_exports_the_same_header(tmp_path):
    tn.save(case("binary").model, tmp_path / "m.tnn")
    for name, model in (("a", case("binary").model), ("b", tn.load(tmp_path / "m.tnn"))):
        tn.export_c(model, tmp_path / name, self_test=True)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("name", ["", "2fast", "my model", "é", "_x", "a\n", None])
def test_a_name_that_c_would_refuse_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="name must start with a letter"):
        tn.export_c(tn.Neuron([1.0]), tmp_path / "m.h", name)


@pytest.mark.parametrize("exporter", ["export_c", "export_onnx"])
def test_a_bad_model_is_refused_and_the_old_file_stays(tmp_path, exporter):
    path, broken = tmp_path / "old", tn.Network([2, 1])
    path.write_text("old")
    broken.parameters[0] = np.nan
    for model, error, words in (
        (broken, ValueError, "NaN"),
        (tn.Classifier(), ValueError, "fit"),
        ("model.tnn", TypeError, "not str"),
    ):
        with pytest.raises(error, match=words):
            getattr(tn, exporter)(model, path)
    assert path.read_text() == "old"


def test_a_blank_mark_with_a_fraction_is_not_rounded_onto_a_whole_reading(tmp_path):
    lines = [f"{[-0.1, -99][at % 20] if at % 20 < 2 else at % 50},{at % 50}" for at in range(200)]
    (tmp_path / "log.csv").write_text("\n".join(["count,y", *lines]))
    arguments = ["--blanks=-0.1,-99", "--precision", "int8", "-o", str(tmp_path / "m.tnn")]
    main(["train", str(tmp_path / "log.csv"), *arguments])
    tn.export_c(tn.load(tmp_path / "m.tnn"), tmp_path / "m.h", real="int")
    assert re.findall(r"x\[i\] == (\S+)\) return", (tmp_path / "m.h").read_text()) == ["(-99)"]
