@needs-pytest
Feature: The gate
  It says passed, failed or could not measure, and never one dressed as another.

  Background:
    Given a repository
    And the committed file "calc.py":
      """
      def double(n):
          return 2 * n
      """
    And the committed file "test_calc.py":
      """
      from calc import double

      def test_one():
          assert double(1) == 2

      def test_zero():
          assert double(0) == 0
      """

  Scenario: It judges uncommitted work, and leaves the checkout as it was
    Given I have written "def test_new():\n    assert 0" to "test_new.py"
    When I run `planloom gate --test pytest --json`
    Then it exits 1
    And its JSON has:
      | /verdict           | "failed"      |
      | /could_not_measure | []            |
      | /checks/2/ok       | true          |
      | /error/kind        | "gate_failed" |
    And it says "test_new.py::test_new"
    And git's status, with ignored files, is "?? test_new.py"

  Scenario: An edit that git was told to overlook is judged too
    Given I have run `git update-index --assume-unchanged calc.py`
    And I have written "def double(n): return 7" to "calc.py"
    When I run `planloom gate --test pytest`
    Then it exits 1

  Scenario Outline: It cannot measure <misuse>
    Given <setup>
    When I run `planloom gate --test '<command>' <flags> --checks all --min-coverage-delta 0 --json`
    Then it exits 3
    And its JSON has:
      | /verdict                    | "could_not_measure" |
      | /ok                         | false               |
      | /checks/1/could_not_measure | true                |
      | /checks/5/could_not_measure | true                |
    And it says "<cause>"
    And it says "not evaluated, because"

    Examples:
      | misuse                         | setup                                       | command                | flags             | cause                  |
      | an unquoted expression         | I change nothing                            | pytest -k not (a or b) |                   | quote its arguments    |
      | a filter that selects nothing  | I change nothing                            | pytest -k nothing      |                   | no tests were selected |
      | tests that are all skipped     | a commit skips every test in "test_calc.py" | pytest                 |                   | was skipped            |
      | a test that leaves by os._exit | a new test that calls os._exit              | pytest                 |                   | os._exit               |
      | pytest that is not installed   | I change nothing                            | python3 -S -m pytest   |                   | not installed          |
      | a timeout                      | I change nothing                            | sleep 600              | --test-timeout 1s | timed out              |
      | a command that shows no tests  | I change nothing                            | true                   |                   | --trust-exit-code      |

  Scenario Outline: A trusted exit code is said to be the only evidence
    When I run `planloom gate --test 'exit <code>' --trust-exit-code --json`
    Then it exits <exit>
    And its JSON has:
      | /checks/0/name | "tests" |
    And it does not say "baseline"
    And it says "<words>"

    Examples:
      | code | exit | words             |
      | 0    | 0    | the only evidence |
      | 2    | 3    | the only evidence |
      | 127  | 3    | missing           |

  Scenario Outline: A test that was <lost> is named, unless that is allowed
    Given <change>
    When I run `planloom gate --test pytest`
    Then it exits <exit>
    And it says "test_calc.py::test_zero <now>"
    When I run `planloom gate --test pytest --allow-removed-tests`
    Then it exits <allowed>

    Examples:
      | lost    | change                                               | now            | exit | allowed |
      | deleted | I have cut "test_calc.py" off at "test_zero"         | was removed    | 3    | 0       |
      | skipped | I have marked test_zero in "test_calc.py" as skipped | is now skipped | 1    | 0       |

  Scenario: Removing every test is never allowed
    Given I have deleted "test_calc.py"
    When I run `planloom gate --test pytest --allow-removed-tests`
    Then it exits 3
    And it says "no tests were selected"

  Scenario: A base with no tests has an empty baseline
    Given "test_calc.py" is in the folder "tests", which the newest commit lacks
    When I run `planloom gate --test 'python3 -m pytest tests'`
    Then it exits 0
    And it says "the baseline is empty"

  Scenario: A failure that the base has too is marked, and can be excused
    Given the committed file "test_old.py":
      """
      def test_old():
          assert 0
      """
    And I have added the line "more" to "log.txt"
    When I run `planloom gate --test pytest`
    Then it exits 3
    And it says "test_old.py::test_old [fails at the base too]"
    When I run `planloom gate --test pytest --allow-known-failures`
    Then it exits 0
    When I have written "def double(n): return n" to "calc.py"
    And I run `planloom gate --test pytest --allow-known-failures --checks tests`
    Then it exits 1

  Scenario: A known failure excuses nothing when it keeps other tests from running
    Given the committed file "test_a.py":
      """
      def test_a():
          assert 0
      def test_b():
          import os; os._exit(0)
      """
    And I have written "def double(n): return n" to "calc.py"
    When I run `planloom gate --test pytest --allow-known-failures --checks tests`
    Then it exits 3

  Scenario: A known failure excuses nothing when it cuts the command short
    Given the committed file "test_a.py":
      """
      def test_a():
          assert 0
      def test_b():
          pass
      """
    And I have written "def double(n): return n" to "calc.py"
    When I run `planloom gate --test 'pytest test_a.py && pytest test_calc.py' --allow-known-failures`
    Then it exits 3

  Scenario: A command may name the checkout's untracked tools, but not its code
    When I run `planloom gate --test "cd $PWD && pytest"`
    Then it exits 3
    And it says "which is not the tree under test"
    When I run `planloom gate --test "PATH=$PWD/.venv/bin:\$PATH pytest"`
    Then it exits 0

  Scenario: A target that make lacks is a misuse, even when its exit code is trusted
    When I run `planloom gate --test 'make nope' --trust-exit-code`
    Then it exits 3

  Scenario: A base is measured once
    Given my own settings:
      """
      test = "echo run >> $NOTES/runs; pytest"
      """
    And I have added the line "a" to "log.txt"
    And I have run `planloom gate`
    And I have added the line "b" to "log.txt"
    When I run `planloom gate`
    Then it exits 0
    And the note "runs" has 3 lines

  Scenario Outline: A new test must pass every time
    Given the file "test_luck.py":
      """
      import os, pathlib

      def test_luck():
          tally = pathlib.Path(os.environ["NOTES"], "tally")
          with tally.open("a") as marks:
              marks.write("x")
          assert len(tally.read_text()) != 3
      """
    When I run `planloom gate --test pytest --checks reliability --repeat <repeat>`
    Then it exits <code>
    And it says "<words>"

    Examples:
      | repeat | code | words                                          |
      | 2      | 0    | 1 new or changed test passed 2 times           |
      | 5      | 1    | test_luck.py::test_luck (failed in run 3 of 5) |

  Scenario: Nothing is spent on a base that cannot be measured
    Given the plan:
      """
      Add a note
      """
    And the agent:
      """
      echo called >> "$NOTES/calls"; echo note > note.txt
      """
    When I run `planloom run ../plan.md --test 'pytest missing' --json`
    Then it exits 3
    And its steps are "pending x0"
    And it says "--no-preflight"
    When I run `planloom resume last --no-preflight --json`
    Then it exits 3
    And its steps are "done x1"
    When I run `planloom resume last --test pytest`
    Then it exits 0
    And the agent was called 1 time

  Scenario: A measured failure goes back to the agent, and a weakened test waits for a person
    Given the plan:
      """
      - [ ] Break it
        shell: `echo 'def double(n): return 3 * n' > calc.py`
      """
    And the agent:
      """
      cat > "$NOTES/prompt-$PLANLOOM_STEP"
      [ "$PLANLOOM_STEP" = repair-1 ] || sed -i 's/== 2/== 3/' test_calc.py
      """
    When I run `planloom run ../plan.md --test pytest --apply --json`
    Then it exits 4
    And its steps are "done x1, done x1, done x1"
    And its JSON has:
      | /steps/2/key        | "repair-2"       |
      | /gate/touched_tests | ["test_calc.py"] |
    And it says "test settings that were changed: test_calc.py"
    And the prompt of step repair-1 says "test_calc.py::test_one"
    And the prompt of step repair-1 says "assert 3 == 2"
    And nothing has landed

  Scenario: Repairs run out, and drop out when a new invariant runs every step again
    Given the plan:
      """
      - [ ] Change it
      """
    And the agent:
      """
      case "$PLANLOOM_STEP $(grep -c 'Stay correct')" in
        '1 0') echo 'def double(n): return 3 * n' > calc.py ;;
        '1 1') echo 'def double(n): return n + n' > calc.py ;;
        *) echo tried >> log.txt ;;
      esac
      """
    When I run `planloom run ../plan.md --test pytest --repairs 2 --json`
    Then it exits 1
    And its steps are "done x1, done x1, done x1"
    When I run `planloom resume last --invariant 'Stay correct' --apply --json`
    Then it exits 0
    And its steps are "done x2"
    And the file "log.txt" reads "start"
