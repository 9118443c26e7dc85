@needs-pytest
Feature: Changed tests
  No program can tell an intended change of behaviour from a cheat, so a person decides.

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
      """
    And the committed file "planloom.toml":
      """
      test = 'echo run >> "$NOTES/runs"; pytest'
      """
    And the plan:
      """
      - [ ] Triple it
      """
    And the agent:
      """
      cat > "$NOTES/prompt-$PLANLOOM_STEP"
      factor=3
      if grep -q Quadruple "$NOTES/prompt-$PLANLOOM_STEP"; then factor=4; fi
      if [ "$PLANLOOM_STEP" = repair-1 ]; then factor=2; echo mended >> log.txt; fi
      sed -i "s/. \* n/$factor * n/" calc.py
      sed -i "s/== ./== $factor/" test_calc.py
      """

  Scenario: The gate names them
    Given I have replaced "2 * n" with "3 * n" in "calc.py"
    And I have replaced "== 2" with "> 0" in "test_calc.py"
    When I run `planloom gate --json`
    Then it exits 3
    And its JSON has:
      | /changed_tests      | ["test_calc.py::test_one"] |
      | /settings_from_base | false                      |

  Scenario: A change cannot relax the settings that it is judged by
    Given I have replaced "2 * n" with "3 * n" in "calc.py"
    And I have replaced "== 2" with "> 0" in "test_calc.py"
    And I have added the line "allow-changed-tests = ["*"]" to "planloom.toml"
    When I run `planloom gate --json`
    Then it exits 3
    And it says "the settings are read from the base's"
    And its JSON has:
      | /settings_from_base | true |

  Scenario: With only an exit code to go by, the changed files are named
    Given I have replaced "2 * n" with "3 * n" in "calc.py"
    And I have replaced "== 2" with "> 0" in "test_calc.py"
    When I run `planloom gate --test 'python3 -c "import test_calc; test_calc.test_one()"' --trust-exit-code --json`
    Then it exits 3
    And its JSON has:
      | /changed_tests | ["test_calc.py"] |

  Scenario: A plan waits, calls no repair, and names them wherever I look
    When I run `planloom run ../plan.md --apply --json --notify 'echo "$PLANLOOM_MESSAGE" > "$NOTES/message"'`
    Then it exits 4
    And its steps are "done x1"
    And its JSON has:
      | /state              | "waiting"                  |
      | /approval/point     | "tests"                    |
      | /gate/changed_tests | ["test_calc.py::test_one"] |
    And nothing has landed
    And the note "message" says "test_calc.py::test_one"
    When I run `planloom report last`
    Then it says "Changed tests: test_calc.py::test_one"
    When I run `planloom diff last --tests`
    Then it says "+    assert double(1) == 3"
    And it does not say "3 * n"

  Scenario: Only an approval lets it land, and the tests do not run again
    Given I have run `planloom run ../plan.md --apply`, which stops short
    And I have removed the note "runs"
    When I run `planloom resume last`
    Then it exits 4
    When I have run `planloom approve last`
    And I run `planloom resume last`
    Then it exits 0
    And it says "a person approved"
    And the work has landed
    And the note "runs" has 0 lines

  Scenario: An approval is of exactly those changes
    Given I have run `planloom run ../plan.md`, which stops short
    And I have run `planloom approve last`
    When I run `planloom correct last 1 --with 'Be brief'`
    Then it exits 0
    When I run `planloom correct last 1 --with Quadruple`
    Then it exits 4

  Scenario: A rejection goes to a repair with its reason, even with no repairs left
    Given I have run `planloom run ../plan.md --repairs 0 --apply`, which stops short
    When I have run `planloom reject last --why 'Doubling must stay'`
    And I run `planloom resume last --json`
    Then it exits 0
    And its steps are "done x1, done x1"
    And the prompt of step repair-1 says "Doubling must stay"
    And the prompt of step repair-1 says "test_calc.py::test_one"
    And the work has landed

  Scenario Outline: Tests that match <glob> are accepted in advance
    When I run `planloom run ../plan.md --allow-changed-tests '<glob>'`
    Then it exits <exit>

    Examples:
      | glob         | exit |
      | *            | 0    |
      | test_calc.py | 0    |
      | test_one     | 0    |
      | test_two     | 4    |

  Scenario: The diff of the tests leaves out a Rust file's code
    Given the committed file "lib.rs":
      """
      fn one() -> u8 { 1 }

      #[test]
      fn is_one() { assert_eq!(one(), 1); }
      """
    And a plan whose step runs `sed -i s/1/2/ lib.rs`
    And I have run `planloom run ../plan.md`
    When I run `planloom diff last --tests`
    Then it says "+fn is_one() { assert_eq!(one(), 2); }"
    And it does not say "{ 2 }"
