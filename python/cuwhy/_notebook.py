"""`%load_ext cuwhy`: explains a CUDA exception under the cell that raised it."""

import importlib
import logging
from typing import Any

from ._program import find_program
from ._request import as_input, ask
from ._results import Report


def load_ipython_extension(ipython: Any) -> None:
    # Later troubles are kept quiet, so a broken install must show now.
    find_program()
    ipython.events.register("post_run_cell", _after_cell)


def unload_ipython_extension(ipython: Any) -> None:
    ipython.events.unregister("post_run_cell", _after_cell)


def _is_about_cuda(error: Exception) -> bool:
    """By the messages alone: neither the words in the user's code nor what the machine lacks may count."""
    answer, _ = ask("explain", [], as_input(error, frames=0))
    symptoms = answer["facts"].get("symptoms", [])
    has_failed = any(symptom["failure"] or symptom["id"] == "import-stopped" for symptom in symptoms)
    return has_failed and any(found["severity"] != "note" for found in answer["findings"])


def _after_cell(result: Any) -> None:
    # IPython gives None for a cell that was cancelled.
    error = getattr(result, "error_in_exec", None)
    if not isinstance(error, Exception):
        return
    try:
        if _is_about_cuda(error):
            report = Report(*ask("explain", ["--here", "--notebook"], as_input(error)))
            if report.findings:
                importlib.import_module("IPython.display").display(report)
    except (Exception, KeyboardInterrupt):
        # A second traceback would bury the user's own.
        logging.getLogger("cuwhy").debug("the exception could not be explained", exc_info=True)
