"""A notebook open in a real kernel, whose cells can be run in any order."""

import os

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from hodfc_utils.run.project import find_notebooks


class Tab:
    def __init__(self, folder, number, **parameters):
        self._folder = folder
        self.load(number, **parameters)
        self._start()

    def load(self, number, **parameters):
        """Show the saved notebook of the project in this folder, or else the packaged one."""
        self.cells = list(find_notebooks(self._folder)[number].cells)
        self.edit(**parameters)

    def edit(self, **parameters):
        """Type into the parameters cell, without running it."""
        self.cells[0] += "".join(f"\n{name} = {value!r}" for name, value in parameters.items())

    def run(self, cell):
        """A cell, by its place or its text. Returns its error, or '' if there is none."""
        source = self.cells[cell] if isinstance(cell, int) else cell
        options = {"timeout": 300, "stop_on_error": False, "output_hook": lambda _: None}
        reply = self._client.execute_interactive(source, **options)["content"]
        return f"{reply['ename']}: {reply['evalue']}" if reply["status"] == "error" else ""

    def run_all(self, but=(), start=0):
        """Carries on past errors, and returns them."""
        places = [n for n in range(start, len(self.cells)) if n not in but]
        return list(filter(None, map(self.run, places)))

    def place(self, text):
        return next(n for n, cell in enumerate(self.cells) if text in cell)

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def _start(self):
        specs = KernelSpecManager(kernel_dirs=[])
        self._manager = KernelManager(kernel_name="python3", kernel_spec_manager=specs)
        self._manager.start_kernel(
            cwd=str(self._folder),
            env=os.environ | {"HODFC_JOBS": "1"},
            extra_arguments=["--HistoryManager.enabled=False"],
        )
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(timeout=120)
