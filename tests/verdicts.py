"""The report's text, from tables that a test gives or from a whole run."""

import html
import io
import re

import pandas as pd

from hodfc_utils.report import participants
from hodfc_utils.report.findings import Findings, Tables
from hodfc_utils.report.page import Question
from hodfc_utils.report.tables import from_csv, to_csv
from hodfc_utils.run.parameters import Parameters


def method(name, accuracy=0.7, reach=0.1, **more):
    """What `add_method` records. The title is the name in capitals."""
    scores = {"balanced_accuracy": accuracy, "unadjusted": accuracy, "n_repeats": 100}
    scores |= {"ci_low": accuracy - reach, "ci_high": accuracy + reach}
    words = {"problem": "", "learns_from": "", "description": "", "usual_classifier": "an SVM"}
    record = {"name": name, "title": name.upper(), "rank": ord(name[0]), **words}
    return record | {"nested": scores, "paper": scores} | more


def findings(cohort=None, methods=(), edited=(), **given):
    """given: tables and parameters. The tables go through CSV, as a run's do."""
    tables = {name: each for name, each in given.items() if isinstance(each, pd.DataFrame)}
    chosen = {"group_names": ["Ill", "Well"]} | {n: v for n, v in given.items() if n not in tables}
    if cohort:
        tables |= {
            "subjects": cohort.subjects,
            "sites": participants.sites_table(cohort.of("training", "test")),
            "exclusions": participants.exclusions_table(cohort),
            "table02_cohort": participants.cohort_table(cohort.included),
        }
    readers = {n: lambda t=t: from_csv(io.BytesIO(to_csv(t).encode())) for n, t in tables.items()}
    parameters = Parameters(**chosen).model_dump()
    return Findings(Tables(readers), parameters, cohort, list(methods), list(edited))


def said(template, *arguments, **given):
    found = findings(*arguments, **given)
    if template == "methods":
        return " ".join(text for texts in found.methods_text().values() for text in texts)
    return " ".join(found.paragraphs(template))


def prose_of(run, *unanswered):
    """The text of a run's report, which must answer every other question in whole sentences."""
    page = (run / "report.html").read_text(encoding="utf-8")
    body = page[page.index('id="summary"') : page.index('id="paper"')]
    sections = dict(re.findall(r"(?s)<section>\n<h2.*?>\d+\. (.*?)</a>(.*?)</section>", body))
    answered = {question for question, text in sections.items() if "<p>" in text}
    assert set(Question) - answered == {Question.SUMMARY, *unanswered}
    paragraphs = re.findall(r"(?s)<p>(.*?)</p>", body)
    texts = [html.unescape(re.sub("<.*?>", "", paragraph)) for paragraph in paragraphs]
    for text in texts:
        assert re.fullmatch(r"[A-Z\w].*[.\]]", text), text
        assert not re.search(
            r"\b(nan|None\b(?! of)|inf|True|False)\b| [.,;)]|\( |\.\.|\{\{|[a-z]\.[A-Z]", text
        ), text
    captions = re.findall(r"(?s)<figcaption>(.*?)<code>", body)
    return " ".join([*texts, *(html.unescape(re.sub("<.*?>", "", each)) for each in captions)])
