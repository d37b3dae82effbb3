name: linewright
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - qgis=3.44
  - sqlite>=3.45  # the solver may pick an older one, which this QGIS cannot load
  - numpy=2.5
  - scipy=1.18
  - matplotlib-base=3.11
  - pytest=9.1
  - ruff=0.16.9
  - mypy=1.20
  - pip
  - pip:
      - pytest-qgis==5.0.2
