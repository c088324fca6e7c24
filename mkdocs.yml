site_name: herdsim
site_description: Leader-follower behaviour in animal groups
use_directory_urls: false # So that site/index.html opens without a server.

theme:
  name: readthedocs
  highlightjs: false # It would come from the network. Pygments colours the code instead.
  navigation_depth: 2
extra_css: [extra.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            inherited_members: false
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Overview: index.md
  - Simulate:
      - herd-model.md
      - interacting.md
      - flock-model.md
      - colony-model.md
      - scenarios.md
      - landscapes.md
      - experiments.md
  - Analyse:
      - your-data.md
      - fitting.md
      - quick-fit.md
      - comparing.md
      - sampler.md
      - null-models.md
  - Many runs:
      - sweeps.md
      - study-design.md
      - datasets.md
  - Teach:
      - teaching.md
  - Program:
      - own-model.md
      - extending.md
      - api.md
      - architecture.md
      - papers.md
  - Measured figures:
      - Herd simulation: figures/simulation.md
      - Interacting herds and flocks: figures/interacting.md
      - Colony simulation: figures/colony.md
      - Reading and grouping: figures/reading.md
      - The sampler: figures/sampler.md
      - The quick fit: figures/quick-fit.md
      - Fits of field data: figures/field-data.md
      - Checks of a fit: figures/checks.md
      - Model choice: figures/model-choice.md
      - Null models: figures/null-models.md
      - Sweeps: figures/sweeps.md
      - The explorer: figures/explorer.md
