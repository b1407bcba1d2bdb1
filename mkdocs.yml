site_name: fsic
theme: readthedocs
nav:
  - Which test: index.md
  - Python: python.md
  - Findings: findings.md
  - Recipes: recipes.md
  - Covariates: covariates.md
  - Comparing samples: samples.md
  - Selecting columns: selection.md
  - Causal discovery: causal.md
  - Jupyter: jupyter.md
  - R: r.md
  - Large data: scale.md
  - Method: method.md
  - Accuracy: accuracy.md
  - The paper's experiments: paper.md
  - Speed: speed.md
  - Limits: limits.md
  - Reference: reference.md
  - Contributing: contributing.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options: { docstring_style: numpy, show_root_heading: true, show_source: false }
