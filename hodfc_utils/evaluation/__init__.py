"""Folds, strata, scores, shuffles and surrogates: the same for every method."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "confounds": ["confound_relations"],
        "connections": ["connection_tests", "fisher_z"],
        "correlation": ["PartialCorrelation"],
        "dynamics": ["plan_dynamics_test"],
        "group_tests": ["GroupModel", "group_table", "holm", "null_t", "shuffle_p"],
        "regression": ["informative_rows"],
        "scoring": ["Scorer"],
        "strata": ["shuffled_labels"],
        "surrogates": ["on_surrogates"],
        "tuning": ["MultiKernelSvm", "choose_in_fold", "curve_on_everyone"],
        "validation": ["cross_validate"],
    },
)
