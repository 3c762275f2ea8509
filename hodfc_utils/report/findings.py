"""The report's text. Each question has a Jinja template, which is filled from the saved tables.

A template sees `tables`, `parameters`, `cohort`, `methods`, and the names that `Findings.context`
lists. Lines run together, and a blank line starts a new paragraph.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from jinja2.ext import Extension

from hodfc_utils import __version__
from hodfc_utils.cohort.aal import aal_regions
from hodfc_utils.cohort.labels import means_mci
from hodfc_utils.cohort.model import Cohort
from hodfc_utils.evaluation.scoring import LEVEL
from hodfc_utils.report import wording

TEMPLATES = Path(__file__).with_name("templates")
# The default names of groups, as they stand before the word "group".
GROUP_WORDS = {"Patients": "patient", "Controls": "control", "Autism": "autism"}
NEW_PARAGRAPH = "\f"


class Paragraphs(Extension):
    """Marks a template's own blank lines, to tell them from those that its tags leave behind."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return source.replace("\n\n", f"\n{NEW_PARAGRAPH}\n")


class Tables:
    """The saved tables by name, each read when it is first used. A missing one is None."""

    def __init__(self, readers: Mapping[str, Callable[[], pd.DataFrame]]) -> None:
        self._readers = {name: cache(read) for name, read in readers.items()}

    def __getitem__(self, name: str) -> pd.DataFrame | None:
        return self._readers[name]() if name in self._readers else None


@dataclass
class Findings:
    """All that a run has saved so far.

    methods: what `add_method` recorded of each. edited: the names of the edited steps.
    has_older_lead: whether a method of an older run leads, whose text is stored with it.
    """

    tables: Tables
    parameters: dict[str, Any]
    cohort: Cohort | None
    methods: list[dict[str, Any]]
    edited: list[str]
    has_older_lead: bool = False

    def paragraphs(self, template: str, **more: Any) -> list[str]:
        text = _environment().get_template(f"{template}.jinja").render(self.context | more)
        blocks = (" ".join(block.split()) for block in text.split(NEW_PARAGRAPH))
        return [block for block in blocks if block]

    def methods_text(self) -> dict[str, list[str]]:
        """Give the methods text as paragraphs, by their headings."""
        text = _environment().get_template("methods.jinja").render(self.context)
        parts = re.split(r"(?m)^## (.+)\n", text)[1:]
        found: dict[str, list[str]] = {}
        for heading, sentences in zip(parts[::2], parts[1::2], strict=True):
            found.setdefault(heading, []).append(" ".join(sentences.split()))
        return found

    @cached_property
    def context(self) -> dict[str, Any]:
        chosen, cohort, people = self.parameters, self.cohort, self.tables["subjects"]
        ordered = sorted(self.methods, key=lambda method: method["rank"])
        methods = [method for method in ordered if not method["problem"]]
        names = chosen.get("group_names") or (cohort.group_names if cohort else ("", ""))
        patient_group, control_group = (f"the {GROUP_WORDS.get(n, n)} group" for n in names)
        is_repeated = chosen.get("cv") == "stratified" and not chosen.get("test_sites")
        families = None if people is None else people[people["included"]].get("family")
        return {
            "tables": self.tables,
            "parameters": chosen,
            "cohort": cohort,
            "edited": self.edited,
            "version": __version__,
            "methods": methods,
            "left_out": [method for method in ordered if method["problem"]],
            "lead": methods[0] if methods and not self.has_older_lead else None,
            "working": self._above_chance(methods),
            "method_titles": {method["name"]: method["title"] for method in ordered},
            "patient_group": patient_group,
            "control_group": control_group,
            "mci": _kind_of_mci(cohort) if cohort else "",
            "is_aal": cohort and cohort.regions["name"].isin(aal_regions()["name"]).all(),
            "has_repeats": is_repeated and chosen["n_repeats"] > 1,
            "has_families": families is not None and families[families != ""].duplicated().any(),
        }

    def _above_chance(self, methods: list[dict[str, Any]]) -> list[str]:
        """Go by the corrected test or, where there can be none, by the interval."""
        chance = self.tables["chance"]
        if chance is not None and self.parameters["n_permutations"] >= draws_needed(len(chance)):
            return list(chance["method"][chance["p_holm"] <= LEVEL])
        return [method["name"] for method in methods if method["nested"]["ci_low"] > 0.5]


def draws_needed(n_tests: int = 1) -> int:
    """Count the shuffles or surrogates that it takes for a corrected p-value to reach 0.05."""
    return round(n_tests / LEVEL) - 1


def _kind_of_mci(cohort: Cohort) -> str:
    """Give 'parkinson' or 'other' if every patient's label says MCI, and otherwise ''."""
    patients = cohort.included[cohort.included["group"] == "patient"]
    labels = patients.get("label", pd.Series(cohort.group_names[0], patients.index))
    if not labels.map(means_mci).all():
        return ""
    return "parkinson" if labels.str.casefold().str.startswith("pd").any() else "other"


@cache
def _environment() -> jinja2.Environment:
    # The result is plain text, which the page and the notebooks escape when they show it.
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", Paragraphs],
    )
    environment.filters |= wording.FILTERS
    environment.tests["rows"] = lambda table: table is not None and len(table) > 0
    environment.tests["known"] = pd.notna
    environment.globals["draws_needed"] = draws_needed
    return environment
