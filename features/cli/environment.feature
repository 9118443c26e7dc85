@needs-python3 @needs-node
Feature: One environment for every command
  A worktree behaves like a fresh clone that has my installed packages, and no path leads back to my checkout.

  Background:
    Given a repository

  Rule: Python imports the worktree's code

    Scenario Outline: The gate fails a bug under `<command>`, in an <state> environment
      Given a Python project, installed for editing in the <state> environment "<venv>"
      And I have replaced "100" with "7" in "src/kettle/__init__.py"
      When I run `planloom gate --test '<command>'`
      Then it exits 1
      And it says "test_kettle.py::Kettle::test_boil"

      Examples:
        | state    | venv    | command                         |
        | inactive | .venv   | python -m unittest              |
        | inactive | .venv   | .venv/bin/python -m unittest    |
        | inactive | myenv   | python -m unittest              |
        | active   | .venv   | PYTHONPATH=. python -m unittest |
        | active   | ../venv | python -I -m unittest discover  |

    Scenario: The environment that Poetry keeps outside the project is found
      Given a Python project, installed for editing in the inactive environment "../venv"
      And its environment is one that Poetry knows of
      When I run `planloom gate --test 'python -c "import water" && python -m unittest'`
      Then it exits 0

    Scenario Outline: <command> sees the step's files and my packages
      Given a Python project, installed for editing in the active environment ".venv"
      And a plan whose step runs `echo 'def pour(): pass' >> src/kettle/__init__.py` and checks `<check>`
      When I run `planloom run ../plan.md --retries 0 <flags>`
      Then it exits 0

      Examples:
        | command                   | check                                                    | flags                                              |
        | A check                   | python -c 'import water; from kettle import pour'        |                                                    |
        | A check with no variables | env -i $(command -v python) -c 'from kettle import pour' |                                                    |
        | The check of every step   | true                                                     | --step-check 'python -c "from kettle import pour"' |

    Scenario: A package that was renamed is not found in my checkout
      Given a Python project, installed for editing in the active environment ".venv"
      And a plan whose step runs `mv src/kettle src/pot` and checks `python -c 'import kettle'`
      When I run `planloom run ../plan.md --retries 0`
      Then it exits 1

    Scenario: The plan's checkout has the same environment
      Given a Python project, installed for editing in the active environment "../venv"
      And a plan whose step runs `echo 'def pour(): pass' >> src/kettle/__init__.py`
      And I have run `planloom run ../plan.md`
      When I run `python -c 'from kettle import pour'` in the plan's checkout, with its environment
      Then it exits 0

    @needs-tmux
    Scenario: A session's child has the same environment
      Given a Python project, installed for editing in the inactive environment ".venv"
      And I have run `planloom sessions new lead --agent-cmd cat`
      And the file "../notes/child.sh":
        """
        python -c 'import kettle, water; print(kettle.__file__)' > "$NOTES/found"
        cat
        """
      When I have run `planloom sessions spawn lead helper --instructions Look --agent-cmd 'sh "$NOTES/child.sh"'`
      Then in time the note "found" is written
      And the note "found" says "/work/src/kettle"

  Rule: No command changes my own environment

    @needs-pip
    Scenario: A package that a step installs with pip is its own, and the next step lacks it
      Given a Python project, installed for editing in the active environment ".venv"
      And the plan:
        """
        - [ ] Install
          shell: `pip install --no-index "$NOTES"/spout-1-py3-none-any.whl`
          check: `python -c 'import spout, water'`
        - [ ] Look
          shell: `! python -c 'import spout'`
        """
      When I run `planloom run ../plan.md --retries 0 --allow-empty`
      Then it exits 0
      And my installed packages are as they were

    Scenario: What a step does to node_modules is its own
      Given an npm workspace, whose packages are installed with relative links
      And the plan:
        """
        - [ ] Spoil a package, and add one
          shell: `echo 'throw 1' | tee node_modules/timer/index.js node_modules/extra.js`
        - [ ] Look
          shell: `node --test`
          check: `test ! -e node_modules/extra.js`
        """
      When I run `planloom run ../plan.md --retries 0 --allow-empty`
      Then it exits 0
      And my installed packages are as they were

  Rule: node_modules comes from my checkout

    Scenario Outline: A workspace's <links> links lead to the tree under test
      Given an npm workspace, whose packages are installed with <links> links
      When I run `planloom gate --test 'npm test'`
      Then it exits 0
      When I have replaced "200" with "1" in "packages/oven/index.js"
      And I run `planloom gate --test 'npm test'`
      Then it exits 1

      Examples:
        | links    |
        | relative |
        | absolute |

    Scenario: A package that only the change's lock file has is not the change's fault
      Given an npm workspace, whose packages are installed with relative links
      And the file "../notes/add.sh":
        """
        mkdir packages/fan
        echo '{"name": "fan", "version": "1.0.0"}' > packages/fan/package.json
        touch packages/fan/index.js
        echo 'require("fan")' >> packages/oven/index.js
        echo '{"packages": {"node_modules/fan": {}}}' > package-lock.json
        """
      And a plan whose step runs `sh "$NOTES/add.sh"`
      When I run `planloom run ../plan.md --test 'npm test' --apply`
      Then it exits 3
      And it says "a package that is not installed (fan; the change alters package-lock.json)"
      And it says "--setup CMD"
      When I run `planloom resume last --setup 'ln -s ../packages/fan node_modules/fan'`
      Then the work has landed

  Rule: No result depends on an earlier run

    Scenario: Build output of an earlier run is gone
      Given a JavaScript project whose tests load its build, which git ignores
      And I have run `planloom gate --test 'node --test' --setup 'npm run build'`
      When I run `planloom gate --test 'node --test'`
      Then it exits 1
      And it says "Cannot find module"

    Scenario: A Rust build stays incremental
      Given a new Rust crate
      And I have run `planloom gate --test 'cargo test'`
      When I run `planloom gate --test 'test -d target/debug' --trust-exit-code --checks tests`
      Then it exits 0

    Scenario: A cache to keep must be a glob
      When I run `planloom gate --test true --keep 'a['`
      Then it exits 2
      And it says "a cache to keep is not a glob"

    @needs-uv
    Scenario: What a Python build writes among the sources is written again each time
      Given the committed file ".gitignore":
        """
        made.py
        uv.lock
        """
      And the committed file "pyproject.toml":
        """
        [build-system]
        requires = []
        build-backend = "backend"
        backend-path = ["."]
        [project]
        name = "spout"
        version = "1"
        """
      And the committed file "backend.py":
        """
        import zipfile

        def build_editable(folder, *more):
            open("made.py", "w").close()
            with zipfile.ZipFile(f"{folder}/spout-1-py3-none-any.whl", "w") as wheel:
                wheel.writestr("spout-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: spout\nVersion: 1\n")
                wheel.writestr("spout-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
                wheel.writestr("spout-1.dist-info/RECORD", "")
            return "spout-1-py3-none-any.whl"
        """
      And the committed file "planloom.toml":
        """
        setup = 'uv sync --offline --cache-dir "$NOTES/uv"'
        test = "test -e made.py"
        trust-exit-code = true
        """
      And I have run `planloom gate`
      When I run `planloom gate`
      Then it exits 0

  Rule: A run that judged other code could not measure

    Scenario: The tests load my checkout's code through a link that the setup made
      Given an npm workspace, whose packages are installed with relative links
      And a plan whose step runs `sed -i s/200/1/ packages/oven/index.js`
      When I run `planloom run ../plan.md --test 'npm test' --apply --setup "ln -sfn $PWD/packages/oven node_modules/oven"`
      Then it exits 3
      And it says "loaded code from your checkout, not from the tree under test (packages/oven/index.js)"

    Scenario: The tests load my checkout's Python by its path
      Given a Python project, installed for editing in the active environment ".venv"
      And I have replaced "import unittest, kettle" with "import os, sys, unittest; sys.path.append(os.environ['NOTES'] + '/../project/src'); import kettle" in "test_kettle.py"
      And I have run `git commit -qam Path`
      And a plan whose step runs `rm -r src`
      When I run `planloom run ../plan.md --test 'python -m unittest'`
      Then it exits 3
      And it says "loaded code from your checkout"

    Scenario: The tests load a build that .worktreeinclude copied
      Given a JavaScript project whose tests load its build, which git ignores
      And the committed file ".worktreeinclude":
        """
        dist/
        """
      And I have replaced "200" with "1" in "src/index.js"
      When I run `planloom gate --test 'node --test'`
      Then it exits 3
      And it says "(dist/index.js, and never src/index.js)"
      When I run `planloom gate --test 'node --test' --setup 'npm run build'`
      Then it exits 1

    Scenario Outline: The test command rewrites <file>
      Given an npm workspace, whose packages are installed with relative links
      And the committed file "yarn.lock":
        """
        """
      And the file "../notes/test.sh":
        """
        <rewrite>
        node --test
        """
      And I have replaced "200" with "100 + 100" in "packages/oven/index.js"
      When I run `planloom gate --test 'sh "$NOTES/test.sh"'`
      Then it exits <exit>

      Examples:
        | file                               | rewrite                                          | exit |
        | the code that the change wrote     | sed -i 's/100 + 100/200/' packages/oven/index.js | 3    |
        | a file that it always rewrites     | date >> log.txt                                  | 0    |
        | a lock file, for this change alone | grep 100 packages/oven/index.js > yarn.lock      | 0    |
