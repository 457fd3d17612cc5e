"""The field's symbols for the names in a results file, as matplotlib's mathtext."""
import math
import re
from collections.abc import Collection, Mapping
from typing import Any

# For each key: what it is, and its symbol.
_KEYS = {
    "alpha": ("measurements per atom", r"\alpha"),
    "rho": ("density", r"\rho"),
    "delta": ("noise variance", r"\Delta"),
    "eta": ("uncertainty of $F$", r"\eta"),
    "observed": ("share observed", r"\epsilon"),
    "f_rho": ("density of $F$", r"\rho_F"),
    "x_mean": ("mean of $X$", r"\mu_X"),
    "outlier_share": ("share of outliers", r"\epsilon_\mathrm{out}"),
    "outlier_delta": ("variance of outliers", r"\Delta_\mathrm{out}"),
    "width": ("width", "w"),
    "pi": ("samples per atom", r"\pi"),
    "atoms": ("atoms", "R"),
}
_CHOICES = {"x_prior": "{} $X$", "f_prior": "{} $F$", "activation": "{}", "outliers": "noisy {}"}

# The central model's values, which go without saying in a title.
_UNREMARKABLE = {"eta": math.inf, "observed": 1, "f_rho": 1, "x_mean": 0, "outlier_share": 0,
                 "x_prior": "gaussian", "f_prior": "gaussian", "activation": "linear", "outliers": "entries"}

_THRESHOLDS = {"amp": ("AMP", "AMP threshold"), "it": ("IT", "MMSE threshold"),
               "informed": ("inf", "informed spinodal"), "detect": ("det", "detection"),
               "counting": ("count", "counting bound")}
FIXED_POINTS = {"amp": "AMP-MSE", "mmse": "MMSE", "informed": "informed error"}
REFUTED = "formula refuted"


def _split_layer(name: str) -> tuple[str, str]:
    """("2", "width") from layer2_width, and ("", name) from any other name."""
    found = re.fullmatch(r"layer(\d+)_(.+)", name)
    return (found[1], found[2]) if found else ("", name)


def verbatim(text: str) -> str:
    """A user's text as a label: dollars start no formula, and a leading underscore does not hide it."""
    return (r"$\,$" if text.startswith("_") else "") + text.replace("$", r"\$")


def number(value: float) -> str:
    if math.isinf(value):
        return r"\infty"
    if value == 0 or 1e-3 < abs(value) < 1e5:
        return f"{float(f'{value:.4g}'):g}"
    digits, exponent = f"{value:.3e}".split("e")
    factor = "" if float(digits) == 1 else rf"{float(digits):g}\times"
    return f"{factor}10^{{{int(exponent)}}}"


def symbol(key: str) -> str:
    layer, name = _split_layer(key)
    letter = _KEYS[name][1] if name in _KEYS else r"\mathrm{" + name.replace("_", r"\_") + "}"
    return f"{letter}_{{{layer}}}" if layer else letter


def axis_label(key: str) -> str:
    layer, name = _split_layer(key)
    words = _KEYS[name][0] if name in _KEYS else ""
    ratio = {"alpha": " = N/R", "pi": " = P/R"}.get(key, "")
    return f"{words}{f' of layer {layer}' if layer else ''}  ${symbol(key)}{ratio}$"


def assignment(key: str, value: Any) -> str:
    layer, name = _split_layer(key)
    if name in _CHOICES:
        return _CHOICES[name].format(str(value).replace("relu", "ReLU")) + (f" in layer {layer}" if layer else "")
    return f"${symbol(key)} = {number(value)}$"


def title(values: Mapping[str, Any], always: Collection[str] = ()) -> str:
    """The model's keys among these values, but for those that go without saying and are not among `always`."""
    def is_worth_saying(key: str) -> bool:
        name = _split_layer(key)[1]
        if key == "pi" and values.get("eta") == 0:
            return False
        if key == "outlier_delta":
            return bool(values.get("outlier_share") != 0)
        return (name in _KEYS or name in _CHOICES) and (key in always or values[key] != _UNREMARKABLE.get(name))

    return ",  ".join(assignment(key, values[key]) for key in values if is_worth_saying(key))


def error_symbol(error: str) -> str:
    """For mse_x, mse_f, mse_z, mse_z_unseen or layer2_mse_f."""
    layer, name = _split_layer(error)
    letter, _, remark = name.removeprefix("mse_").partition("_")
    return f"$E_{{{letter.upper()}{f'_{{{layer}}}' if layer else ''}}}$ {remark}".rstrip()


def threshold_label(along: str, kind: str) -> str:
    index, words = _THRESHOLDS[kind]
    return rf"{words} ${symbol(along)}^\mathrm{{{index}}}$"


def series_label(algorithm: str, start: str | None = None, atoms: int | None = None) -> str:
    parts = [verbatim(algorithm), "informed" if start == "informed" else "", f"$R = {atoms}$" if atoms else ""]
    return ", ".join(part for part in parts if part)
