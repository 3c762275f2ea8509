"""The method and the classifiers: arrays in, arrays out, and no files."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "classifiers": ["linear_svm", "svm", "unscaled_logistic"],
        "fast.glasso": ["glasso_features", "glasso_path"],
        "fast.lasso": ["lasso_choice", "multi_task_weights"],
        "gnc_hodfc": ["learn", "learn_in_fold", "prepare"],
        "graphs": ["PAPER_FEATURES", "graph_of", "measure_graphs"],
        "hodfc": ["similarity_by_lag", "upper_triangle"],
        "losfc": ["low_order_connectivity"],
        "scaling": ["standardise"],
        "stationarity": ["fraction_problem", "smallest"],
        "steps": ["Steps"],
        "threshold": ["best_index", "candidate_thresholds"],
        "weighted": ["weighted_clustering"],
        "windows": ["WindowPlan"],
    },
)
