"""Find, join, choose, read, check."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NoReturn

from hodfc_utils.cache import Cache
from hodfc_utils.cohort.files import choose, limits
from hodfc_utils.cohort.files.gaps import check_holes
from hodfc_utils.cohort.files.groups import CONTROL_WORDS, PATIENT_WORDS, Groups, choose_groups
from hodfc_utils.cohort.files.headings import KEYWORDS
from hodfc_utils.cohort.files.images import read_header, read_images
from hodfc_utils.cohort.files.join import join, join_by_cells
from hodfc_utils.cohort.files.layouts import find_rows
from hodfc_utils.cohort.files.mentions import WORD
from hodfc_utils.cohort.files.motion_search import find_motion
from hodfc_utils.cohort.files.participants import has_groups, read_participants
from hodfc_utils.cohort.files.people import NOT_IN_SPACE, Person, Roll, is_chosen_site, tabulate
from hodfc_utils.cohort.files.problems import Problems
from hodfc_utils.cohort.files.proposal import (
    guess_ids,
    with_group_folders,
    write_proposal,
    write_template,
)
from hodfc_utils.cohort.files.row import ID, Near, Row
from hodfc_utils.cohort.files.series import SeriesFiles, read_series
from hodfc_utils.cohort.files.table import as_frame, read_table
from hodfc_utils.cohort.ids import Roster
from hodfc_utils.cohort.listing import list_files
from hodfc_utils.cohort.model import Source
from hodfc_utils.cohort.parameters import BUILT_IN_DATASETS, SIMULATION, CohortParameters
from hodfc_utils.errors import InputError, did_you_mean, listed

USUAL_TABLES = [f"participants.{ending}" for ending in ("tsv", "csv", "xlsx")]
ONLY_FOR = {
    "the simulated cohort": SIMULATION,
    "region series": ("orientation", "variable", "max_interpolated"),
    "images": ("min_coverage",),
}


def read_folder(parameters: CohortParameters, cache: Cache) -> Source:
    reading = Reading(parameters)
    reading.join()
    people = reading.choose_scans()
    return reading.read(people, cache)


class Reading:
    def __init__(self, parameters: CohortParameters) -> None:
        """Find the rows, and read the participants."""
        self.parameters, self.dataset = parameters, _absolute(parameters.dataset)
        if not self.dataset.exists():
            hint = did_you_mean(self.dataset.name, BUILT_IN_DATASETS)
            raise InputError(
                f"dataset is not simulated or abide, and {self.dataset} is no folder or table."
                + hint
            )
        self.is_table = self.dataset.is_file()
        self.root = self.dataset.parent if self.is_table else self.dataset
        self.problems, self.near, self.notes = Problems(self.root), Near(self.root), list[str]()
        self.series = SeriesFiles(parameters)
        self.rows = read_table(self.dataset, self.problems) if self.is_table else []
        self.files = [] if self.is_table else list_files(self.root)

        usual = [self.dataset] if self.is_table and has_groups(self.dataset, parameters) else []
        if not usual and not parameters.participants:
            usual = [self.root / name for name in USUAL_TABLES if self.near.has(self.root / name)]
        self.tables = [_absolute(name) for name in parameters.participants or []] or usual[:1]
        self.entries = read_participants(self.tables, parameters, self.problems)
        if self.is_table and parameters.files:
            self.problems.add(
                "files cannot apply to a table of scans. Leave it out, and edit used."
            )
        elif not self.is_table:
            not_scans = {*self.tables, _absolute(parameters.atlas or "aal")}
            with self.problems.final():
                self.rows = find_rows(
                    self.root, [f for f in self.files if f not in not_scans], parameters.files
                )

    def join(self) -> None:
        pattern = self.parameters.files
        if not any("group" in entry.fields for entry in self.entries):
            if not self.is_table:
                choose.doubt_pipelines(self.rows, self.problems)
            self._check_unowned()
            if self.parameters.participants:
                raise self.problems.error()
            self._ask_for_participants()
        if self.is_table:
            return join_by_cells(self.rows, self.entries, self.problems)
        join(self.rows, self.entries, self.parameters.id_column, self.problems)
        if not any(row.participant_id for row in self.rows):
            self._check_unowned()
            self._stop()
        self.rows = (
            choose.with_pattern(self.rows, pattern) if pattern and ID in pattern else self.rows
        )

    def choose_scans(self) -> list[Person]:
        """Everyone, in the order of their ids: neither layout nor table changes the folds."""
        parameters, problems = self.parameters, self.problems
        entries, rows = defaultdict(list), defaultdict(list)
        for entry in self.entries:
            entries[entry.person].append(entry)
        nameless = entries.pop("", [])
        for row in self.rows:
            rows[row.participant_id if row.participant_id in entries else ""].append(row)
        strays, groups = rows.pop("", []), self._groups(set(rows))
        roster = Roster(entries)
        left_out = {name for text in parameters.exclude for name in roster.find(text)}
        needed = {
            name: found
            for name, found in rows.items()
            if name not in left_out
            and any(groups.of(str(entry.fields.get("group", ""))) for entry in entries[name])
            and is_chosen_site([entry.fields for entry in entries[name]], parameters.sites)
        }
        limits.check_subjects(len(needed))
        self.series.check_size([found[0] for found in needed.values() if not found[0].is_image])
        if not self.is_table:  # The files of people who are not needed stay unread.
            rows |= self._scans_among(needed, rows, strays)
        roll = Roll(groups, self.entries, self.rows, parameters, self.near, problems)
        people = roll.call(entries, rows, set(needed), left_out)
        people += [Person(f"(line {row.line})", reason="no id in the table") for row in nameless]
        return people + self._unlisted(strays, people)

    def read(self, people: list[Person], cache: Cache) -> Source:
        parameters, problems = self.parameters, self.problems
        wanted = [person for person in people if not person.reason]
        if not wanted:
            problems.stop_if_any()
            reasons = Counter(person.reason.partition(":")[0] for person in people)
            why = listed((f"{count} for {reason}" for reason, count in reasons.most_common()), 4)
            fix = (
                "that the scans are in MNI space"
                if NOT_IN_SPACE in reasons
                else "the ids, group labels, session and sites"
            )
            raise InputError(f"Nobody is left to analyse (excluded: {why}). Check {fix}.")
        are_images = wanted[0].row.is_image
        if any(person.row.is_image != are_images for person in wanted):
            raise problems.error("The scans that are used mix images with region series.")
        for kind, settings in ONLY_FOR.items():
            if kind != ("images" if are_images else "region series"):
                for setting in parameters.changed(*settings):
                    problems.add(f"{setting} applies only to {kind}. Leave it out.")
        for row in (person.row for person in wanted):
            with problems.about(row.path):
                if row.look_beside:
                    row.look_beside(row, self.near)
            vars(row).update(row.given)
        find_motion([person.row for person in wanted], self.files, self.near)
        if are_images:
            found = read_images(wanted, self.near, parameters, problems, cache)
        else:
            found = read_series(wanted, self.series, self.near, parameters, problems)
        rows = [row for person in people for row in person.rows_as_chosen()]
        if problems.has_doubt:
            self._stop(rows)
        problems.stop_if_any()

        table, extras, notes = tabulate(people)
        scans = [row.path for person in wanted for row in person.files]
        # The dataset's own list of files already shows anything that turns up inside it.
        beside = [p for p in self.near.inputs if p.exists() or not p.is_relative_to(self.dataset)]
        what = f"{wanted[0].row.layout} {'images' if are_images else 'time series'}".strip()
        notes = [*self.notes, *self._mixed_names(wanted), *found.notes, *notes]
        return Source(
            kind="images" if are_images else "series",
            title=f"Own cohort ({what})",
            people=table,
            scans=found.scans,
            regions=found.regions,
            steps=found.steps,
            group_names=("Patients", "Controls"),
            extras=extras,
            inputs=tuple(dict.fromkeys([self.dataset, *self.tables, *scans, *beside])),
            headings={
                r: name for e in self.entries for r, name in e.headings.items() if r in KEYWORDS
            },
            notes=tuple(filter(None, notes)),
            files=as_frame(rows),
        )

    def _scans_among(
        self, needed: dict[str, list[Row]], rows: dict[str, list[Row]], strays: list[Row]
    ) -> dict[str, list[Row]]:
        scans = choose.without_by_products(needed, self._content)
        kept = [row for found in scans.values() for row in found]
        if needed and not kept:
            raise self.problems.error(
                "The files hold correlation matrices. The method needs each region's time series."
            )
        if choose.doubt_pipelines(kept, self.problems):
            self._stop(kept + strays)
        if passed_over := sum(map(len, needed.values())) - len(kept):
            self.notes.append(
                f"{passed_over} files beside the scans were passed over: they hold correlation "
                "matrices, or no scan."
            )
        kinds = set(map(choose.kind, kept))
        return {
            n: [r for r in found if choose.kind(r) in kinds] or found for n, found in rows.items()
        } | scans

    def _groups(self, with_scans: set[str]) -> Groups:
        labelled = [(e.person, str(e.fields["group"])) for e in self.entries if "group" in e.fields]
        labels = [label for _, label in labelled]
        if not with_scans:
            raise self.problems.error("No participant_id of the table of scans is in participants.")
        with self.problems.about():
            scanned = [label for name, label in dict.fromkeys(labelled) if name in with_scans]
            groups = choose_groups(labels, scanned, self.parameters)
            self.notes += [f"Nobody in the table is in {listed(groups.absent)}."] * bool(
                groups.absent
            )
            return groups
        # Go on with everyone, so that the same pass finds what is wrong with their files.
        return Groups(tuple(dict.fromkeys(labels)), ())

    def _stop(self, rows: list[Row] | None = None) -> NoReturn:
        """Names leave doubt: write what was found, for the user to correct."""
        likely = self._likely_scans(self.rows)
        rows = list(dict.fromkeys([*(rows or likely), *(r for r in likely if not r.masked)]))
        # Read back, the table is not searched as widely for motion as the folder is.
        find_motion([r for r in rows if r.participant_id and not r.layout], self.files, self.near)
        raise InputError(
            f"{self.problems.error()}\nYou can correct {write_proposal(rows, self.root)}, which "
            "lists the scans, and set dataset to it."
        )

    def _ask_for_participants(self) -> NoReturn:
        rows = self._likely_scans(self.rows)
        ids = [row.participant_id for row in rows if row.participant_id]
        ids = ids if self.is_table else with_group_folders(rows, guess_ids(rows))
        folders = " Folders that repeat ids are taken to hold different people." * ("/" in ids[0])
        raise self.problems.error(
            f"A participants table must say who is a patient. {write_template(ids, self.root)} "
            f"lists the {len(set(ids))} ids that were found: fill in its group column, and set "
            f"participants to it.{folders}"
        )

    def _likely_scans(self, rows: list[Row]) -> list[Row]:
        scans = [row for row in rows if self._content(row, keep=False) == "scan"] or rows
        # Among numbered scans, a table of scores is nobody.
        numbered = [row for row in scans if any(map(str.isdecimal, row.name))]
        return numbered if len(numbered) > 0.8 * len(scans) else scans

    def _check_unowned(self) -> None:
        """With no table to go by, still name the damaged series among those named like scans."""
        sound, damaged = set(), {}
        for row in (row for row in self.rows if not row.is_image):
            try:
                matrix = self.series.read(row, keep=False)
                if not matrix.is_connectivity:
                    check_holes(matrix.values)
                    sound.add(re.sub(r"\d+", "0", row.name))
            except InputError as error:
                damaged[row] = str(error)
        for row, message in damaged.items():
            if re.sub(r"\d+", "0", row.name) in sound or len(damaged) == len(self.rows):
                self.problems.add(message, row.path)

    def _mixed_names(self, people: list[Person]) -> list[str]:
        """01_gsr and 02_nogsr may be two pipelines, though no one person has both."""
        told = " ".join(str(cell) for person in people for cell in person.fields.values())
        expected = {*WORD.findall(told.casefold()), *CONTROL_WORDS, *PATIENT_WORDS}
        n = len({choose.kind(person.row) - expected for person in people})
        note = f"Apart from their ids, the scans are named in {n} ways. Check in tables/scans.csv "
        return [f"{note}that all come from one pipeline."] * (1 < n <= len(people) / 2)

    def _unlisted(self, strays: list[Row], people: list[Person]) -> list[Person]:
        """A row for each scan that has none in the table, but not for a README."""

        def may_be_scan(row: Row) -> bool:
            content = "scan" if self.is_table else self._content(row, keep=False)
            is_numbered = any(map(str.isdecimal, row.name)) and not row.is_image
            return content == "scan" or (content == "unreadable" and is_numbered)

        scans = {
            r.path.with_suffix(""): r
            for r in reversed(strays)
            if not r.is_native and may_be_scan(r)
        }
        rows = sorted(scans.values(), key=lambda row: row.path)
        used = [person.row for person in people if person.files]
        return [
            Person(row.participant_id or name, reason=f"not in the table: {row.name}", files=[row])
            for name, row in zip(guess_ids(rows + used) if rows else [], rows, strict=False)
        ]

    def _content(self, row: Row, keep: bool = True) -> choose.Content:
        if row.is_sure or (row.is_native and row.layout):
            return "scan"
        if row.path.exists():  # not so for a link to data that was never fetched
            self.near.inputs[row.path] = None
        try:
            if row.is_image:
                read_header(row.path)
            elif self.series.read(row, keep).is_connectivity:
                return "connectivity"
        except InputError:
            return "unreadable"
        return "scan"


def _absolute(name: str) -> Path:
    # Not resolved: where a link leads, the folders around it say nothing about the scans.
    return Path(os.path.normpath(Path(name).expanduser().absolute()))
