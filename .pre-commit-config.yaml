# The project's own environment runs the hooks, so they are the checks that CI makes.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: uv run ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: uv run mypy
        language: system
        types: [python]
        pass_filenames: false
      - id: import-layers
        name: import layers
        entry: uv run lint-imports
        language: system
        types: [python]
        pass_filenames: false
