# For Zensical: `python -m zensical serve`.
site_name: bandit-envs
site_description: Gymnasium games, reference agents and regret for adversarial online learning
use_directory_urls: false

# The site has the layout of the clone, so a link works in both.
docs_dir: .
exclude_docs: |
  /*
  !/README.md
  !/CHANGELOG.md
  !/CONTRIBUTING.md
  !/docs/
  *.py
  __pycache__/

theme:
  font: false # the site fetches nothing from elsewhere
  features: [content.code.copy, navigation.footer, navigation.sections]
extra_css: [docs/site.css]

markdown_extensions:
  - docs.extensions:MathML
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 2}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            docstring_section_style: list
            extensions: [docs/extensions.py]
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: README.md
  - docs/tutorial.md
  - Playing: [docs/games.md, docs/ads.md, docs/adversaries.md, docs/data.md, docs/regret.md]
  - Agents: [docs/agents.md, docs/own-code.md, docs/fast.md, docs/batches.md, docs/service.md, docs/maths.md]
  - Experiments: [docs/benchmarking.md, docs/papers.md, docs/self-play.md, docs/sb3.md, docs/hardening.md]
  - Courses: [docs/teaching.md, docs/grading.md]
  - API: [docs/api/games.md, docs/api/adversaries.md, docs/api/agents.md, docs/api/arena.md]
  - Project: [docs/speed.md, docs/architecture.md, docs/bibliography.md, CONTRIBUTING.md, CHANGELOG.md]
