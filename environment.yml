name: rnnt_edu
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy<2.5
  - pytorch>=2.10
  - numba>=0.60
  - anywidget
  - ipywidgets
  - jupyterlab
  - matplotlib-base
  - soxr-python
  - tqdm
  - pip
  - pip:
      - -e .
