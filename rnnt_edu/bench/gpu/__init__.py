"""The parts of `rnnt-edu bench --gpu-report`: checks, rows with targets, and the page."""
