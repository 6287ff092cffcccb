"""Loads the compiled core."""

try:
    from ._core import ffi, lib
except ModuleNotFoundError as error:
    if error.name != f"{__package__}._core":
        raise
    raise ImportError(
        "This copy of tinynn is a source tree whose C core is not built. Build it with "
        "`python -m pip install -e .` in the folder that holds setup.py or, if tinynn is "
        "installed already, start Python from another folder."
    ) from None

__all__ = ["ffi", "lib"]
