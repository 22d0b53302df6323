site_name: netensemble
theme: readthedocs
strict: true
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            members: false
nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - Read your files: inputs.md
      - Fit a cohort: fit.md
      - Classify a network: classify.md
      - Export results: export.md
      - Run on a cluster: deploy.md
      - Run unattended: operations.md
      - Come from another tool: coming-from.md
  - Reference:
      - study.md
      - gnm.md
      - weighted.md
      - activity-models.md
      - measures.md
      - store.md
      - glossary.md
      - api.md
  - Evidence:
      - performance.md
      - activity-paper.md
  - architecture.md
