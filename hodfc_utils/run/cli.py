"""The `hodfc` command. Each subcommand imports what it needs, so that mistakes are told quickly."""

import argparse
import io
import json
import os
import signal
import sys
import textwrap
from pathlib import Path

from hodfc_utils import __version__
from hodfc_utils.errors import InputError
from hodfc_utils.run.project import copy_project, runs_folder

USER_MISTAKE, INTERRUPTED = 2, 130


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would pipe it in the local code page.
        sys.stdout.reconfigure(encoding="utf-8")
    # A cluster's time limit arrives as SIGTERM, and should clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        arguments.command(arguments)
    except InputError as error:
        print(error, file=sys.stderr)
        return USER_MISTAKE
    except BrokenPipeError:  # as in `hodfc params | head`
        return 1
    except OSError as error:
        print(f"Stopped: {error}. Put that right, and the same command goes on.", file=sys.stderr)
        return USER_MISTAKE
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hodfc", description="GNC-HodFC, in notebooks.")
    parser.add_argument("--version", action="version", version=f"hodfc {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run the notebooks on a cohort")
    run.set_defaults(command=_run)
    run.add_argument("study", nargs="?", type=Path, metavar="STUDY.yml", help="a map of parameters")
    run.add_argument(
        "-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"),
        help="set a parameter, over the study file",
    )  # fmt: skip
    run.add_argument(
        "--out", type=Path, metavar="DIR", help="default: data/runs/<study or dataset>"
    )
    run.add_argument("--until", metavar="NN", help="the last notebook to run")
    run.add_argument("--jobs", metavar="N", help="cores to use (default: all)")
    run.add_argument("--scheduler", metavar="ADDRESS", help="send the work to this Dask scheduler")

    params = commands.add_parser("params", help="list every parameter")
    params.set_defaults(command=_params)

    init = commands.add_parser("init", help="copy the notebooks, docs and study files")
    init.set_defaults(command=_init)
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument(
        "--refresh", action="store_true", help="set differing notebooks and docs aside"
    )

    collect = commands.add_parser("collect", help="join the results of several runs")
    collect.set_defaults(command=_collect)
    collect.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    collect.add_argument("--out", type=Path, metavar="FILE", help="default: print the CSV")
    return parser


def _run(arguments: argparse.Namespace) -> None:
    from hodfc_utils.run.folder import RunFolder
    from hodfc_utils.run.parameters import Study, read_study, with_full_paths

    values = read_study(arguments.study) if arguments.study else {}
    study = Study.of(values | with_full_paths(dict(arguments.p), Path.cwd()))
    parameters = study.parameters
    for variable, value in (
        ("HODFC_JOBS", arguments.jobs),
        ("HODFC_SCHEDULER", arguments.scheduler),
    ):
        if value is not None:
            os.environ[variable] = value

    out = arguments.out or parameters.run_dir
    if not out:
        out = runs_folder() / (
            arguments.study.stem
            if arguments.study
            else Path(parameters.dataset).name.removesuffix(".csv")
        )
        # Every DPABI output is called Results, and one cohort's run must not replace another's.
        for record in RunFolder(out).read().steps.values():
            if (before := record.parameters.get("dataset")) not in (None, parameters.dataset):
                raise InputError(
                    f"{out} holds a run on {before}. Name a new folder with --out, or name that "
                    "one to replace its results."
                )

    from hodfc_utils.run.runner import run_notebooks

    run_notebooks(study, Path(out).expanduser().resolve(), arguments.until)


def _params(_: argparse.Namespace) -> None:
    from hodfc_utils.run.parameters import Parameters, Study, names_in

    fields, notebooks = Parameters.model_fields, Study.of({}).notebooks.values()
    shared = ["run_dir", "style"]
    sections = {"every notebook": {name: fields[name].default for name in shared}}
    for notebook in notebooks:
        own = notebook.parameters | {name: fields[name].default for name in names_in(notebook)}
        sections[notebook.name] = {name: v for name, v in own.items() if name not in shared}
    for title, defaults in sections.items():
        if defaults:
            print(title)
        for name, default in defaults.items():
            setting = f"  {name}: {json.dumps(default).replace(chr(34), '')}".ljust(39) + " "
            meaning = (name in fields and fields[name].description) or "The notebook's own."
            print(textwrap.fill(meaning, 100, initial_indent=setting, subsequent_indent=" " * 40))
    print("Methods:", ", ".join(name for notebook in notebooks for name in notebook.methods))


def _init(arguments: argparse.Namespace) -> None:
    copied, aside = copy_project(arguments.folder, arguments.refresh)
    print(f"{len(copied)} notebooks, docs and study files are in {arguments.folder}.")
    if aside:
        print(f"The files that they replace, with any edits of yours, are in {aside}.")
    print("There, `jupyter lab notebooks` opens them, and `hodfc run` runs them.")


def _collect(arguments: argparse.Namespace) -> None:
    from hodfc_utils.report.tables import to_csv
    from hodfc_utils.run.results import collect
    from hodfc_utils.storage import write_text

    text = to_csv(collect(arguments.runs))
    if not arguments.out:
        print(text, end="")
    elif arguments.out.exists():
        raise InputError(f"{arguments.out} exists. Name a new file, or remove it first.")
    else:
        write_text(arguments.out, text)
