"""Running a student's notebook, so that a cell that kills the kernel or hangs costs only itself."""

import ast
import os
import subprocess
import sys
import tempfile
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager
from jupyter_client import KernelManager
from nbclient.exceptions import DeadKernelError
from nbclient.util import run_sync
from nbformat import NotebookNode, v4
from nbgrader.preprocessors import Execute
from nbgrader.utils import is_grade

TIMED_OUT, DIED = "CellTimeoutError", "DeadKernelError"
_DEFINITIONS = ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign


class Cancelled(Exception):
    pass


class RunCells(Execute):
    """After a fatal cell, starts a new kernel and runs the notebook again without that cell.

    The fatal cell's definitions are kept, because the usual culprit is a trial run below them.
    """

    _cancelled = False

    def preprocess(self, nb: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        # A cell can ignore an interruption, so one that hangs always loses its kernel.
        self.interrupt_on_timeout, self.shutdown_kernel = False, "immediate"
        self._stand_ins: dict[int, list[str]] = {}
        self._running: tuple[int, str | None] | None
        while True:
            self._running = None
            try:
                with tempfile.TemporaryDirectory() as self._sockets:
                    return super().preprocess(nb, resources)
            except (DeadKernelError, TimeoutError) as error:
                if self._cancelled:
                    raise Cancelled from None
                if self._running is None:
                    raise
                index, statement = self._running
                if statement is not None:
                    self._stand_ins[index].remove(statement)
                    continue
                cell, name = nb.cells[index], DIED if type(error) is DeadKernelError else TIMED_OUT
                words = "The kernel died." if name == DIED else f"Stopped after {self.timeout} s."
                cell.outputs = [v4.new_output("error", ename=name, evalue=words, traceback=[words])]
                self._stand_ins[index] = [] if is_grade(cell) else _definitions(cell.source)
                if not any(later.cell_type == "code" for later in nb.cells[index + 1 :]):
                    return nb, resources

    def preprocess_cell(
        self, cell: NotebookNode, resources: dict, index: int
    ) -> tuple[NotebookNode, dict]:
        if self._cancelled:
            raise Cancelled
        if index not in self._stand_ins:
            self._running = index, None
            return super().preprocess_cell(cell, resources, index)
        try:
            for statement in self._stand_ins[index]:
                self._running = index, statement
                self.execute_cell(v4.new_code_cell(statement), index, store_history=False)
        finally:
            self.nb.cells[index] = cell
        return cell, resources

    def on_cell_executed(self, **kwargs: Any) -> None:
        # `exit()` answers first, and dies during some later cell.
        payloads = kwargs["execute_reply"]["content"].get("payload", [])
        if any(payload.get("source") == "ask_exit" for payload in payloads):
            raise DeadKernelError("The cell called exit()")
        super().on_cell_executed(**kwargs)

    def cancel(self) -> None:
        """Stop the run, from any thread."""
        self._cancelled = True
        if process := getattr(getattr(self.km, "provisioner", None), "process", None):
            process.kill()

    def create_kernel_manager(self) -> KernelManager:
        manager = super().create_kernel_manager()
        if sys.platform != "win32":
            # Unlike ports, files are private, and kernels that start together cannot race for them.
            manager.transport, manager.ip = "ipc", os.path.join(self._sockets, "kernel")
        return manager

    async def async_start_new_kernel(self, **kwargs: Any) -> None:
        # One thread each, because a class is graded on all cores at once.
        settings = {"OMP_NUM_THREADS": "1", "NBGRADER_EXECUTION": "autograde"}
        kwargs["env"] = {**kwargs.get("env", os.environ), **settings}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        await super().async_start_new_kernel(**kwargs | quiet)

    start_new_kernel = run_sync(async_start_new_kernel)


def _definitions(source: str) -> list[str]:
    try:
        statements = ast.parse(TransformerManager().transform_cell(source)).body
    except SyntaxError:
        return []
    return [ast.unparse(each) for each in statements if isinstance(each, _DEFINITIONS)]
