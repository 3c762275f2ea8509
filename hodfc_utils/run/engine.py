"""A papermill engine that runs each notebook over the runner's one connection to its kernel.

papermill's own engine would connect anew for each notebook, and leave all those sockets open.
"""

from typing import Any

from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

NAME = "hodfc"


class ConnectedEngine(Engine):
    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, **options: Any) -> None:
        """Execute a notebook in a kernel that is already running.

        The options are the kernel's `manager` and `connection`, and the `stderr_file` for progress.
        """
        client = PapermillNotebookClient(
            nb_man, options["manager"], kernel_name=kernel_name, stderr_file=options["stderr_file"]
        )
        client.kc = options["connection"]
        client.execute()


papermill_engines.register(NAME, ConnectedEngine)
