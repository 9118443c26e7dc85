Feature: First contact
  After a project's own set-up, `planloom init` and `planloom gate` give a true verdict.

  Background:
    Given a repository

  @needs-python3
  Scenario: The runner is the one that the project's tests are written for
    Given a Python project, installed for editing in the inactive environment ".venv"
    When I run `planloom init --json`
    Then its JSON has:
      | /test         | "python3 -m unittest" |
      | /setup        | null                  |
      | /gate/verdict | "passed"              |
    When I have replaced "100" with "7" in "src/kettle/__init__.py"
    And I run `planloom gate`
    Then it exits 1

  @needs-python3
  Scenario: A generated file that git ignores is brought along
    Given a Python project, installed for editing in the inactive environment ".venv"
    And the file "src/kettle/_version.py":
      """
      VERSION = 1
      """
    And the committed file "src/kettle/__init__.py":
      """
      from ._version import VERSION

      def boil():
          return 100
      """
    When I run `planloom init`
    Then it says "Added to .worktreeinclude, since the tests need what git ignores: src/kettle/_version.py"
    And `planloom gate` succeeds

  @needs-npm
  Scenario: A build that the tests need becomes the setup
    Given a JavaScript project whose tests load its build, which git ignores
    When I run `planloom init --json`
    Then its JSON has:
      | /setup | "npm run build" |
    When I have replaced "200" with "1" in "src/index.js"
    And I run `planloom gate`
    Then it exits 1

  @needs-npm
  Scenario: What it cannot mend, it explains
    Given a JavaScript project whose tests load its build, which git ignores
    And I have replaced "build" with "compile" in "package.json"
    When I run `planloom init`
    Then it exits 0
    And it says "The output names dist/, which git ignores"
    And there is no file ".worktreeinclude"

  Scenario Outline: <lock> chooses the package manager and the setup
    Given I have run `git checkout --quiet --orphan no-commit-to-try`
    And the file "<manifest>":
      """
      {"scripts": {"test": "pytest"}}
      """
    And I have created "<lock>"
    When I run `planloom init`
    Then it says "the test command is `<test>`"
    And it says "set up with `<setup>"

    Examples:
      | lock              | manifest       | test              | setup                          |
      | package-lock.json | package.json   | npm test          | npm install                    |
      | pnpm-lock.yaml    | package.json   | pnpm test         | pnpm install --frozen-lockfile |
      | yarn.lock         | package.json   | yarn test         | yarn install --frozen-lockfile |
      | uv.lock           | pyproject.toml | uv run pytest     | uv sync                        |
      | poetry.lock       | pyproject.toml | poetry run pytest | poetry install                 |
