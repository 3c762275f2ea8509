"""What a notebook defines, without running its lesson."""

import ast
from functools import cache
from types import SimpleNamespace

import pandas as pd

from hodfc_utils.arrays import Floats
from hodfc_utils.method import Steps, WindowPlan
from hodfc_utils.run.project import packaged


@cache
def defined_in(number: str) -> SimpleNamespace:
    """Give a notebook's imports, functions and upper-case constants."""

    def is_definition(node: ast.stmt) -> bool:
        is_constant = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).isupper()
        return is_constant or isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef)

    nodes = [node for cell in packaged()[number].cells for node in ast.parse(cell).body]
    namespace: dict = {}
    exec(compile(ast.Module(list(filter(is_definition, nodes)), []), number, "exec"), namespace)
    return SimpleNamespace(**namespace)


def label_free_measures(losfc: Floats, plan: WindowPlan) -> pd.DataFrame:
    """Turn (subject, window, connection) LosFC into the measures of notebook 10e."""
    steps = Steps()
    values = defined_in("10e").measures_of(steps.hodfc(losfc), plan, steps)
    return pd.DataFrame(values, columns=[*steps.feature_names, "distant_hodfc", "hodfc_slope"])
